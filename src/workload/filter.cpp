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

/// std::regex recurses on each character, and on each copy that a count such as {9} makes.
bool is_too_large(std::string_view pattern) {
  constexpr std::int64_t most = 1000;
  std::int64_t copies = 1;
  for (const std::string_view part : split(pattern, '{')) {
    std::int64_t count = 1;
    for (const std::string_view bound : split(split(part, '}').front(), ','))
      count = std::clamp(parse_integer(bound).value_or(1), count, most + 1);
    if (has(part, '}')) copies = std::min(copies * count, most + 1);
  }
  return std::ssize(pattern) > most || copies > most || std::ssize(pattern) * copies > 20 * most;
}

}  // namespace

Strings status_filters() {
  return {"EVERYTHING", "QUEUED", "RUNNING", "FINISHED", "FAILED", "SUCCESSFUL"};
}

Filter::Filter(Problems& problems, const FilterOptions& options)
    : name_(options.name),
      only_mine_(options.only_mine),
      has_a_status_(options.status != FilterOptions().status) {
  if (has_a_status_) {
    tests_.emplace_back([status = options.status](const kube::Workload& workload) {
      return has_status(status, workload.state);
    });
  }
  if (options.name) {
    check_name(problems, "--workload", *options.name);
    tests_.emplace_back(
        [name = *options.name](const kube::Workload& workload) { return workload.goes_by(name); });
  }
  if (!options.pattern) return;
  if (trim(*options.pattern).empty()) {
    problems.add("--filter-by-job is empty",
                 "Is a shell variable unset? To mean all workloads, leave the flag out.");
  }
  if (is_too_large(*options.pattern)) {
    problems.add("--filter-by-job is over the limit of 1,000 characters, or of 1,000 repetitions",
                 "A workload's name has at most 40 characters.");
    return;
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
