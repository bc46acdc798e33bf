#pragma once

#include <span>

#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/gcloud/cluster.hpp"
#include "xpk/plan/plan.hpp"

/// The steps of `cluster upgrade`.
namespace xpk::cluster {

/// The node pools that are older than `version`, in the order of their names.
std::vector<gcloud::NodePool> outdated_pools(const gcloud::Cluster& cluster,
                                             const std::string& version);

/// Empty if it has that version.
plan::Plan plan_control_plane_upgrade(const gcloud::Cluster& cluster, const std::string& version);

/// It has a loss if the pool has `tenants`.
plan::Plan plan_pool_upgrade(const gcloud::ClusterRef& cluster, const gcloud::NodePool& pool,
                             const std::string& version, const std::set<std::string>& tenants);

/// Keeps new pods off the pool's nodes, so that one which is seen to be idle stays so. A taint does
/// that, because a cordon could not be told from an administrator's.
plan::Plan plan_hold(const kube::Context& context, std::span<const Node> nodes,
                     const std::string& pool);
/// Takes that away from all nodes.
plan::Plan plan_end_of_holds(const kube::Context& context, std::span<const Node> nodes);

}  // namespace xpk::cluster
