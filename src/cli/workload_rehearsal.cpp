#include "workload_rehearsal.hpp"

#include <fmt/format.h>

#include "xpk/local/rehearsal.hpp"

namespace xpk::cli {

void trim_for_rehearsal(Session& session, workload::Spec& spec) {
  spec.checks_image = false;
  spec.capacity.reset();
  if (spec.build) {
    session.problems().note(
        "A rehearsal builds and pushes no image. Its pods name the base image.");
    spec.image = spec.build->base;
    spec.build.reset();
  }
  if (spec.scheduler != workload::Options().scheduler) {
    session.problems().note("A rehearsal places pods with the default scheduler, not " +
                            spec.scheduler + ".");
  }
}

plan::Plan outline_rehearsal(const kube::Context& context, Json jobset) {
  jobset["metadata"]["uid"] = "<UID>";
  return local::plan_rehearsal(context, jobset);
}

ExitCode rehearse(Session& session, const access::Link& link, const workload::Spec& spec,
                  Json receipt) {
  const local::Rehearsal rehearsal =
      local::rehearse(session.executor(), link.context, spec.space, spec.name);
  const bool is_placed = rehearsal.placed() == rehearsal.pods();
  std::string text = rehearsal.verdict() + "\n";
  Json slices = Json::array();
  for (const local::Rehearsal::Slice& slice : rehearsal.slices) {
    text += fmt::format("  slice {}: {}\n", slices.size(),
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
    text += "It holds no nodes now. On GKE it would wait until all its slices are free.\n";
  receipt.update({{"state", kube::name_of(kube::WorkloadState::rehearsed)},
                  {"pods", rehearsal.pods()},
                  {"placed", rehearsal.placed()},
                  {"placements", slices},
                  {"reasons", reasons}});
  session.print(receipt, text);
  return is_placed ? ExitCode::success : ExitCode::failure;
}

}  // namespace xpk::cli
