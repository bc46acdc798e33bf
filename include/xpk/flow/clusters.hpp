#pragma once

#include "xpk/cluster/describe.hpp"
#include "xpk/cluster/kubernetes/cache_image.hpp"
#include "xpk/cluster/slices.hpp"
#include "xpk/flow/backend.hpp"

namespace xpk::flow {

/// A failure that the spec says to ignore is a warning, and is not in the result.
Provisioned create_cluster(Run& run, Backend& backend, const cluster::Spec& spec);

/// What a spec for an added pool has as its scope there.
cluster::Scope scope_of_pools(const Backend& backend);

/// A dry run gets those that are `assumed`.
std::vector<access::Pool> read_added_pools(Run& run, Backend& backend,
                                           std::vector<access::Pool> assumed);

/// `name` is the pool's, or its device type. Throws Error if the cluster has no such added pool.
Provisioned remove_pool(Run& run, Backend& backend, const std::string& name);

/// False if the user declines.
bool delete_cluster(Run& run, Backend& backend);

struct ListedCluster {
  gcloud::Cluster cluster;
  std::optional<supply::Cost> cost{};  ///< Nothing unless it is in a cloud.
};

std::vector<ListedCluster> list_clusters(Run& run, Backend& backend);

/// Connects with `read` as the first reads, and gives what GKE says of a cluster that is there.
std::pair<access::Link, std::optional<gcloud::Cluster>> look_up_cluster(
    Run& run, Backend& backend,
    const std::function<void(const access::Link&, const std::optional<gcloud::Cluster>&)>& read);

struct ClusterDescription {
  cluster::Report report;
  access::Records records;
  access::Link link{};
  std::optional<gcloud::Cluster> gke{};
  std::optional<supply::Cost> cost{};  ///< That of the nodes which stand, in a cloud.
};

ClusterDescription describe_cluster(Run& run, Backend& backend);

/// The keys and values of a spec that describes the cluster.
std::vector<std::pair<std::string, Json>> read_as_spec(Run& run, Backend& backend);

std::vector<cluster::NodeReport> list_nodes(Run& run, Backend& backend);

/// False if the user declines.
bool cache_image(Run& run, Backend& backend, const cluster::CacheSpec& spec);

}  // namespace xpk::flow
