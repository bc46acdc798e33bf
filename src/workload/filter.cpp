#include "xpk/workload/filter.hpp"

#include <regex>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"

namespace xpk::workload {
namespace {

bool has_status(std::string_view filter, kube::WorkloadState state) {
  using enum kube::WorkloadState;
  if (filter == "QUEUED") return state == queued || state == evicted;
  if (filter == "RUNNING") return state == running;
  if (filter == "FINISHED") return state == succeeded || state == failed;
  if (filter == "FAILED") return state == failed;
  if (filter == "SUCCESSFUL") return state == succeeded;
  return filter == "EVERYTHING";
}

}  // namespace

Strings status_filters() {
  return {"EVERYTHING", "QUEUED", "RUNNING", "FINISHED", "FAILED", "SUCCESSFUL"};
}

Filter::Filter(Problems& problems, const FilterOptions& options) {
  tests_.emplace_back([status = options.status](const kube::Workload& workload) {
    return has_status(status, workload.state);
  });
  if (options.name) {
    check_name(problems, "--workload", *options.name);
    tests_.emplace_back(
        [name = *options.name](const kube::Workload& workload) { return workload.name == name; });
  }
  if (!options.pattern) return;
  if (trim(*options.pattern).empty()) {
    problems.add("--filter-by-job is empty",
                 "Is a shell variable unset? To mean all workloads, leave the flag out.");
  }
  try {
    tests_.emplace_back([pattern = std::regex(*options.pattern)](const kube::Workload& workload) {
      return std::regex_search(workload.name, pattern);
    });
  } catch (const std::regex_error&) {
    problems.add(fmt::format("--filter-by-job cannot be '{}'", *options.pattern),
                 "Give a regular expression, such as '^train-.*'.");
  }
}

std::vector<kube::Workload> Filter::apply(std::vector<kube::Workload> workloads) const {
  std::erase_if(workloads, [&](const kube::Workload& workload) {
    return !std::ranges::all_of(tests_, [&](const auto& test) { return test(workload); });
  });
  return workloads;
}

}  // namespace xpk::workload
