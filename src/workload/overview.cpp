// `workload list` on a terminal.

#include <fmt/format.h>

#include "xpk/base/table.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::workload {
namespace {

using kube::WorkloadState;

/// "40s", "12m", "3h" or "9d".
std::string age_text(const std::string& created, WallTime now) {
  const auto age = std::chrono::floor<std::chrono::seconds>(
      now - std::min(parse_time(created).value_or(now), now));
  for (const auto& [letter, size] : {std::pair('d', 86'400), {'h', 3600}, {'m', 60}}) {
    if (age.count() >= std::int64_t{2} * size)
      return fmt::format("{}{}", age.count() / size, letter);
  }
  return fmt::format("{}s", age.count());
}

/// What JobSet's or Kueue's message comes to. `workload describe` has all of it.
std::string short_reason(const kube::Workload& workload) {
  static constexpr auto reasons = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"insufficient unused quota", "waits for quota"},
      {"insufficient quota", "needs more than the quota"},
      {"unavailable in ClusterQueue", "no quota for a resource"},
      {"doesn't match node affinity", "no such hardware"},
      {"doesn't exist", "its queue is missing"},
      {"is inactive", "its queue is stopped"},
      {"admission check", "waits for nodes"},
      {"maximum execution time", "past its time limit"},
      {"max number of restarts", "out of restarts"},
      {"FailJobSet", "a pod failed"},
  });
  const std::string& message = workload.message;
  if (has(std::array{WorkloadState::running, WorkloadState::succeeded, WorkloadState::suspended},
          workload.state))
    return "";
  // The message of a gate, and that of a preemption, name the other job first.
  if (!message.starts_with("it waited for") && !message.starts_with("Preempted")) {
    for (const auto& [fragment, reason] : reasons) {
      if (contains(message, fragment)) return std::string(reason);
    }
  }
  return message.substr(
      0, std::min({message.find(": "), message.find(" due to"), message.find(" (")}));
}

process::Colour colour_of(WorkloadState state) {
  using enum process::Colour;
  if (state == WorkloadState::failed) return red;
  if (state == WorkloadState::running) return green;
  return state == WorkloadState::queued || state == WorkloadState::evicted ? yellow : dim;
}

}  // namespace

std::string overview_of(std::span<const kube::Workload> workloads, bool all_teams, WallTime now,
                        const process::Terminal& terminal) {
  using process::Stream;
  if (workloads.empty()) return "No workloads.\n";
  std::vector<Strings> rows = {{"NAME", "STATE", "HARDWARE", "AGE", "OWNER", "REASON", "VALUES"}};
  for (const kube::Workload& workload : workloads) {
    rows.push_back({all_teams ? kube::full_name(workload.space, workload.name) : workload.name,
                    std::string(name_of(workload.state)), hardware_text(workload.hardware),
                    age_text(workload.created, now),
                    std::string(split(workload.submitter, '@').front()), short_reason(workload),
                    workload.member ? join(workload.member->values, " ") : ""});
  }
  if (std::ranges::none_of(workloads,
                           [](const kube::Workload& one) { return one.member.has_value(); })) {
    for (Strings& row : rows) row.pop_back();
  }
  return format_table(rows, terminal.columns(Stream::out), /*gap=*/2,
                      [&](std::size_t row, std::size_t column, const std::string& text) {
                        if (row == 0)
                          return terminal.paint(process::Colour::bold, text, Stream::out);
                        return column == 1 ? terminal.paint(colour_of(workloads[row - 1].state),
                                                            text, Stream::out)
                                           : text;
                      });
}

}  // namespace xpk::workload
