#pragma once

#include "xpk/cluster/gke/cloud.hpp"
#include "xpk/cluster/kubernetes/draft.hpp"

/// Pools that GKE's autoscaler empties while they are idle.
namespace xpk::cluster {

/// Adds a problem if the spec scales to zero, and has something that needs its nodes to stand.
void check_scaling_is_possible(Problems& problems, const Spec& spec);

/// Those for a new pool of such a spec, in place of its number of nodes.
Strings scaling_flags(const Spec& spec);

/// Whether the spec takes the pool back from the autoscaler.
bool stops_scaling(const gcloud::NodePool& pool, const Spec& spec);

/// Hands the pools that stay to the autoscaler, or takes them back from it and fills them.
plan::StepIds add_scaling(Draft& draft, const Spec& spec, const Cloud& cloud,
                          const PoolChanges& pools, const plan::StepIds& after);

}  // namespace xpk::cluster
