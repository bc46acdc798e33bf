#include "xpk/monitor/scale_up.hpp"

#include <fmt/format.h>

namespace xpk::monitor {
namespace {

constexpr Cause nodes_out_of_stock = {
    .code = "nodes_out_of_stock",
    .meaning = "It waits for nodes, and the zone has none of them left. GKE keeps trying.",
    .advice = "Wait, or see with `xpk capacity TYPE` where else they can be had."};
constexpr Cause nodes_over_quota = {
    .code = "nodes_over_quota",
    .meaning = "It waits for nodes, and the project's quota does not allow them.",
    .advice = "Free some quota, or ask for more. `xpk capacity TYPE` shows it."};
constexpr Cause nodes_failed = {
    .code = "nodes_failed",
    .meaning = "It waits for nodes, and GKE has failed to make them. The warning says why."};
constexpr Cause nodes_not_coming = {
    .code = "nodes_not_coming",
    .meaning = "It waits for nodes, and GKE's autoscaler is bringing none. The warning says why.",
    .advice = "A pool may be at its limit or resting after a failure, or the pods may suit none."};

Cause cause_of_failed_scale_up(std::string_view message) {
  if (contains(message, "out of resources")) return nodes_out_of_stock;
  return contains(message, "quota exceeded") ? nodes_over_quota : nodes_failed;
}

}  // namespace

kube::Collection scale_up_events(const Subject& subject) {
  return {.what = "the autoscaler's events",
          .path = fmt::format("/api/v1/namespaces/{}/events", subject.space),
          .query = "fieldSelector=source%3Dcluster-autoscaler"};
}

std::optional<ScaleUp> explain_scale_up(const Evidence& evidence) {
  std::set<std::string> waiting;
  for (const Pod& pod : evidence.pods) {
    if (!pod.why_unscheduled.empty()) waiting.insert(pod.uid);
  }
  std::map<std::string, Warning> newest;  // By reason.
  for (const Warning& event : evidence.scale_ups) {
    if (waiting.contains(event.uid) && event.time >= newest[event.reason].time)
      newest[event.reason] = event;
  }
  // The autoscaler tries again after each failure, so the failure says more than a later try.
  if (const auto failed = newest.find("FailedScaleUp"); failed != newest.end())
    return ScaleUp{cause_of_failed_scale_up(failed->second.message), failed->second};
  if (newest.contains("TriggeredScaleUp")) return ScaleUp{awaiting_nodes};
  const access::Pool* const pool = pool_of(evidence.status, evidence.pools);
  if (pool == nullptr || !pool->comes_on_demand()) return std::nullopt;
  const auto refused = newest.find("NotTriggerScaleUp");
  return refused == newest.end() ? ScaleUp{awaiting_nodes}
                                 : ScaleUp{nodes_not_coming, refused->second};
}

}  // namespace xpk::monitor
