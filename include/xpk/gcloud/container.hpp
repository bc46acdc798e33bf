#pragma once

#include <optional>

#include "xpk/gcloud/call.hpp"
#include "xpk/gcloud/cluster.hpp"

/// Calls to GKE.
namespace xpk::gcloud {

plan::Step list_clusters(const Place& place);
/// The clusters in the region of `place` and in its zones, and those that a failover took from
/// there.
std::vector<Cluster> clusters_in(const Place& place, const plan::Outcome& listing);
/// The cluster of that name in the zone of `place`, else in its region, else where a failover
/// took it. Throws Error rather than call it absent if the listing is incomplete.
std::optional<Cluster> find_cluster(const Place& place, const std::string& name,
                                    const plan::Outcome& listing);
/// Where the project has clusters of that name.
Strings locations_of(const Place& place, const std::string& name, const plan::Outcome& listing);
/// The error for a cluster that `find_cluster` did not find. It says where similar ones are.
Error no_such_cluster(const Place& place, const std::string& name, const plan::Outcome& listing);

/// Lists the clusters and finds one. Throws Error if it is not there.
Cluster require_cluster(plan::Executor& executor, const Place& place, const std::string& name);

plan::Step describe_cluster(const ClusterRef& cluster);
plan::Step get_server_config(const std::string& project, const std::string& location);

/// Writes the cluster's context to the kubeconfig.
plan::Step get_credentials(const ClusterRef& cluster, bool through_dns);

/// Prints the new cluster, in an array.
plan::Run create_cluster(const ClusterRef& cluster, const Strings& flags);
plan::Run update_cluster(const ClusterRef& cluster, const Strings& flags);
/// They take the place of all that it has.
plan::Run set_labels(const ClusterRef& cluster, const std::map<std::string, std::string>& labels);
plan::Run upgrade_control_plane(const ClusterRef& cluster, const std::string& version);
plan::Run delete_cluster(const ClusterRef& cluster);
/// Waits while the cluster is being made or deleted.
plan::Wait await_transitions(const ClusterRef& cluster);
/// The same for its pools. Their own status would not do: one that waits for capacity stays in
/// PROVISIONING.
plan::Wait await_pool_operations(const ClusterRef& cluster);
plan::Wait await_node_upgrades(const ClusterRef& cluster);

plan::Operation create_node_pool(const ClusterRef& cluster, const std::string& pool,
                                 const Strings& flags);
plan::Operation update_node_pool(const ClusterRef& cluster, const std::string& pool,
                                 const Strings& flags);
plan::Operation delete_node_pool(const ClusterRef& cluster, const std::string& pool);
plan::Run resize_node_pool(const ClusterRef& cluster, const std::string& pool, int nodes);
/// Makes the pool's nodes anew. Naming the version that they have keeps them on it.
plan::Run upgrade_node_pool(const ClusterRef& cluster, const std::string& pool,
                            const std::string& version);

}  // namespace xpk::gcloud
