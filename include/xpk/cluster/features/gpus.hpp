#pragma once

#include "xpk/cluster/gke/cloud.hpp"
#include "xpk/cluster/kubernetes/draft.hpp"

/// What a GPU pool needs beyond its machines. For other hardware these add nothing.
namespace xpk::cluster {

/// The family's networks that the cluster is to be in: its own, unless the user names one or the
/// cluster exists, and those of the pool's further interfaces.
std::vector<hardware::Network> primary_networks(const Spec& spec, const Cloud& cloud);
std::vector<hardware::Network> pool_networks(const Spec& spec, const Cloud& cloud);

/// The flags that attach a new pool to its networks, and place it as its reservation demands.
Strings site_flags(const Spec& spec, const Cloud& cloud, const std::string& reservation);

/// Whether the nodes will have the labels by which Kueue keeps a workload's pods close together.
bool has_topology_labels(const Spec& spec, const Cloud& cloud, const PoolChanges& pools,
                         const std::optional<access::Capacity>& capacity);

/// The DaemonSets that `add_installers` looks at, and the collections that `add_network_pairs`
/// does.
std::vector<Json> installer_objects(const Spec& spec);
Strings network_pair_paths(const Spec& spec);

/// Installs NCCL's plug-in and what it needs, unless they are there.
plan::StepIds add_installers(Draft& draft, const Spec& spec, const PoolChanges& pools,
                             const plan::StepIds& after);

/// Makes the objects by which pods ask for the pool's further interfaces.
plan::StepIds add_network_pairs(Draft& draft, const Spec& spec, const Cloud& cloud,
                                const PoolChanges& pools, plan::StepIds after);

}  // namespace xpk::cluster
