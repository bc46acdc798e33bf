#include "workload_rehearsal.hpp"

#include <fmt/format.h>

namespace xpk::cli {

plan::Plan outline_rehearsal(const kube::Context& context, Json jobset) {
  jobset["metadata"]["uid"] = "<UID>";
  return local::plan_rehearsal(context, jobset);
}

ExitCode rehearse(Session& session, const access::Link& link, const workload::Spec& spec,
                  Json receipt) {
  const local::Rehearsal rehearsal =
      local::rehearse(session.executor(), link.context, spec.queue.space, spec.name);
  Strings labels;
  if (spec.pathways) labels.emplace_back("head");
  for (int slice = 0; labels.size() < rehearsal.slices.size(); ++slice)
    labels.push_back(fmt::format("slice {}", slice));
  receipt["pods"] = rehearsal.pods();  // A patch may have changed their number.
  return report_rehearsal(session, rehearsal, labels, std::move(receipt));
}

ExitCode report_rehearsal(Session& session, const local::Rehearsal& rehearsal,
                          const Strings& labels, Json receipt) {
  const bool is_placed = rehearsal.placed() == rehearsal.pods();
  std::string text = rehearsal.verdict() + "\n";
  Json slices = Json::array();
  for (const local::Rehearsal::Slice& slice : rehearsal.slices) {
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
  if (!is_placed)
    text += "It holds no nodes now. On GKE it would wait until there is room for all of it.\n";
  receipt.update({{"state", kube::name_of(kube::WorkloadState::rehearsed)},
                  {"placed", rehearsal.placed()},
                  {"placements", slices},
                  {"reasons", reasons}});
  session.print(receipt, text);
  return is_placed ? ExitCode::success : ExitCode::failure;
}

}  // namespace xpk::cli
