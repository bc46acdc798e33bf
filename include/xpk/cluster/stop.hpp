#pragma once

#include <set>

#include "xpk/access/connector.hpp"
#include "xpk/cluster/kubernetes/contents.hpp"
#include "xpk/plan/plan.hpp"

/// Releasing a cluster's TPUs and GPUs, and getting them back. The node pools stay, with all their
/// settings, and so do the queues. Their quotas follow from the record of the stop.
namespace xpk::cluster {

struct StopState {
  access::Link link;
  std::vector<gcloud::NodePool> node_pools{};  ///< None on a local cluster, whose nodes stay.
  Contents contents{};  ///< The records, the queues, their work and the nodes.

  /// Throws Error if the cluster has no Kueue, or no record of TPUs or GPUs.
  static StopState observe(plan::Executor& executor, const access::Link& link,
                           std::vector<gcloud::NodePool> node_pools);

  /// Those with TPUs or GPUs.
  std::vector<access::Pool> pools() const;
  std::int64_t nodes_in(const std::string& node_pool) const;
};

/// Throws Error if a pool that scales runs something that no queue of xpk's can hold back.
void require_stoppable(const StopState& state);

/// Notes the sizes of the node pools and takes the quota of their chips away, so that jobs queue.
plan::Plan plan_closing(const StopState& state);
/// Sends the jobs that hold those chips back to their queues, and empties the node pools.
plan::Plan plan_release(const StopState& state);

struct Refill {
  plan::Plan plan{};
  Strings node_pools{};  ///< That of each step.
};

/// Brings the node pools back to their sizes.
Refill plan_refill(const StopState& state);
/// Gives the queues the chips of all node pools but those that are still `missing`.
plan::Plan plan_opening(const StopState& state, const std::set<std::string>& missing);

/// What a dry run shows of a stop or, if it `starts`, of a start.
plan::Plan outline_stop(const access::Link& link, bool starts);

}  // namespace xpk::cluster
