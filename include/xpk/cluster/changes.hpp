#pragma once

#include "xpk/cluster/gke/cloud.hpp"
#include "xpk/cluster/kubernetes/contents.hpp"

namespace xpk::cluster {

struct Changes {
  plan::Plan plan;
  plan::StepIds pool_steps;                         ///< Those that add, resize or delete a pool.
  Contents contents{};                              ///< As it will be afterwards.
  std::map<plan::StepId, std::string> new_pools{};  ///< By the step that makes each.
};

/// All that it takes to bring a cluster whose control plane exists to the spec.
///
/// The records never claim hardware that is not there: they are lowered before the first pool goes,
/// and raised only after the last one has come. Throws Error if the spec cannot be met.
Changes plan_changes(const Spec& spec, const Cloud& cloud, const Contents& contents,
                     const PoolChanges& pools, const kube::Context& context);

/// Whether `plan_follow_up` can have anything to do.
bool has_follow_up(const Spec& spec);
/// What depends on things that those changes make: Ray's sizes, and the id of a TensorBoard.
plan::Plan plan_follow_up(const Spec& spec, const Cloud& cloud, const Contents& contents,
                          const kube::Context& context);

/// After some of the pool steps have failed: makes the cluster usable with the pools that are
/// right.
plan::Plan plan_settlement(const Spec& spec, const Cloud& cloud, const Contents& contents,
                           const kube::Context& context);

/// What the user loses with the nodes of a pool. `fate` completes "Node pool NAME (16 VMs) ...".
std::string loss_of_nodes(const gcloud::NodePool& pool, std::string_view fate,
                          const Contents& contents);

/// For a spec that names other hardware than the cluster has.
std::string advice_to_add(const Spec& spec);

}  // namespace xpk::cluster
