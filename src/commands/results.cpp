#include "xpk/commands/results.hpp"

#include <fmt/format.h>

namespace xpk::commands {

flow::OpenLog LogPrinter::opener() {
  return [this](const monitor::PodChoice& choice) {
    return [this, choice](std::span<const monitor::LogLine> lines) {
      std::string text;
      for (const monitor::LogLine& line : lines) text += text_of(line, choice);
      terminal_.write(stream_, text);
      return terminal_.has_reader();
    };
  };
}

std::string LogPrinter::text_of(const monitor::LogLine& line, const monitor::PodChoice& choice) {
  const bool is_first = std::exchange(is_empty_, false);
  if (format_ == "text") {
    const std::string text = monitor::plain_log_text(line.text);
    std::string prefix;
    if (!choice.is_one_pod) {
      prefix = one_line(choice.container.empty() ? fmt::format("[{}/{}]", line.pod, line.container)
                                                 : fmt::format("[{}]", line.pod)) +
               " ";
    }
    if (shows_times && !line.time.empty()) prefix += one_line(line.time) + " ";
    return prefix + replace_all(text, "\n", "\n" + prefix) + "\n";
  }
  const Json item = {
      {"pod", line.pod}, {"container", line.container}, {"time", line.time}, {"text", line.text}};
  // A line of JSON is YAML too, and a log may hold bytes that are not text.
  const std::string json =
      item.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  if (format_ == "yaml") return "- " + json + "\n";
  return (is_first ? "[ " : ", ") + json + "\n";
}

void LogPrinter::finish() {
  if (format_ != "text" && is_empty_) terminal_.write(stream_, "[]\n");
  if (format_ == "json" && !is_empty_) terminal_.write(stream_, "]\n");
}

Verdict Verdict::of(const flow::Waited& waited) {
  using enum flow::Waited::Outcome;
  const kube::Workload workload = waited.status.summary();
  const std::string state(kube::name_of(workload.state));
  const auto verdict = [&](ExitCode code, const std::string& outcome,
                           const std::string& predicate) {
    return Verdict{code,
                   outcome,
                   fmt::format("Workload {} {}", workload.name, one_line(predicate)),
                   {{"name", workload.name},
                    {"namespace", workload.space},
                    {"outcome", outcome},
                    {"state", state},
                    {"message", workload.message}}};
  };
  switch (waited.outcome) {
    case failed:
      return verdict(ExitCode::unsuccessful, state, "failed: " + workload.message);
    case placed:
    case unplaced:
      return verdict(waited.outcome == placed ? ExitCode::success : ExitCode::unsuccessful, state,
                     "is a rehearsal, and never runs: " + workload.message);
    case deleted:
      return verdict(ExitCode::unsuccessful, "deleted",
                     "was deleted. It was last seen " + state + ".");
    case timed_out:
      return verdict(
          ExitCode::timed_out, "timed_out",
          fmt::format("is still {} after {}, and goes on.", state, describe(waited.timeout)));
    case unread:
      return verdict(ExitCode::failure, "unknown", "goes on, but nothing reads its log any more.");
    default:
      return verdict(ExitCode::success, state, "succeeded.");
  }
}

Verdict Verdict::of(const monitor::Subject& sweep, const flow::SweepWaited& waited) {
  Json members = Json::array();
  std::string sentence =
      fmt::format("Sweep {}: {}.", sweep.name, monitor::tally_of(waited.members));
  bool have_all_succeeded = waited.unknown == 0;
  for (const kube::Workload& member : waited.members) {
    const std::string outcome(monitor::outcome_of(member));
    members.push_back({{"name", member.name},
                       {"outcome", outcome},
                       {"message", member.message},
                       {"values", member.member->variables()}});
    if (member.state == kube::WorkloadState::succeeded) continue;
    have_all_succeeded = false;
    if (member.state == kube::WorkloadState::failed)
      sentence += "\n" + one_line(fmt::format("{} ({}) failed: {}", member.name,
                                              join(member.member->values, " "), member.message));
  }
  if (waited.unknown > 0)
    sentence += fmt::format(
        "\nIt has {} more, which the cluster does not have and your history has no outcome of.",
        waited.unknown);
  if (waited.timed_out_after)
    sentence += fmt::format("\nIt goes on after {}.", describe(*waited.timed_out_after));
  Verdict verdict{ExitCode::unsuccessful, "failed", std::move(sentence), {}};
  if (have_all_succeeded)
    std::tie(verdict.code, verdict.outcome) = std::pair(ExitCode::success, "succeeded");
  if (waited.timed_out_after)
    std::tie(verdict.code, verdict.outcome) = std::pair(ExitCode::timed_out, "timed_out");
  verdict.document = {{"name", sweep.name},
                      {"namespace", sweep.space},
                      {"outcome", verdict.outcome},
                      {"members", std::move(members)},
                      {"unknown", waited.unknown}};
  return verdict;
}

std::string text_of_hold(const std::optional<kube::Hold>& hold) {
  return hold ? fmt::format("It holds no chips while it {}.\n", hold->text()) : "";
}

ExitCode report_rehearsal(Session& session, const flow::Rehearsal& rehearsal, const Strings& labels,
                          Json receipt) {
  std::string text = rehearsal.verdict() + "\n";
  Json slices = Json::array();
  for (const flow::Rehearsal::Slice& slice : rehearsal.slices) {
    text += fmt::format("  {}: {}\n", labels.at(slices.size()),
                        slice.placed == 0 ? "not placed"
                                          : fmt::format("{} of {} pods on {}", slice.placed,
                                                        slice.pods, some_of(slice.pools)));
    slices.push_back({{"pods", slice.pods}, {"placed", slice.placed}, {"node_pools", slice.pools}});
  }
  Strings reasons;
  for (const auto& [reason, count] : rehearsal.reasons) {
    reasons.push_back(reason);
    text += fmt::format("{} not placed: {}\n", count_of(count, "pod"), one_line(reason));
  }
  if (!rehearsal.holders.empty())
    text += "Node pools in use: " + one_line(some_of(rehearsal.holders)) + "\n";
  if (!rehearsal.is_placed())
    text += "It holds no nodes now. On GKE it would wait until there is room for all of it.\n";
  receipt.update({{"state", kube::name_of(kube::WorkloadState::rehearsed)},
                  {"placed", rehearsal.placed},
                  {"placements", slices},
                  {"reasons", reasons}});
  session.print(receipt, text);
  return rehearsal.is_placed() ? ExitCode::success : ExitCode::failure;
}

std::string price_cell(const std::optional<supply::Price>& price) {
  return price ? fmt::format("{:.2f}", price->usd_per_hour) : "unknown";
}

}  // namespace xpk::commands
