#include "xpk/gcloud/container.hpp"

#include <fmt/format.h>

#include "xpk/base/suggestions.hpp"

namespace xpk::gcloud {
namespace {

std::vector<Cluster> all_clusters(const Place& place, const plan::Outcome& listing) {
  std::vector<Cluster> clusters;
  for (const Json& item : list_of(listing)) clusters.push_back(Cluster::parse(place.project, item));
  return clusters;
}

/// gcloud exits with 0 after a partial listing, and names the locations that it missed.
void require_complete(const Place& place, const plan::Outcome& listing) {
  const std::size_t warning = listing.err.find("did not respond");
  if (warning == std::string::npos || !contains(listing.err.substr(warning), place.region)) return;
  throw Error(Fault::failure, fmt::format("could not list all clusters in {}", place.region),
              std::string(trim(listing.err)));
}

std::vector<plan::OperationStatus> parse_operations(std::string_view out) {
  const Json reply = Json::parse(out, nullptr, /*allow_exceptions=*/false);
  std::vector<plan::OperationStatus> statuses;
  for (const Json& item : reply.is_array() ? reply : Json::array({reply})) {
    plan::OperationStatus status{.id = text_at(item, "/name"),
                                 .done = text_at(item, "/status") == "DONE",
                                 .error = text_at(item, "/error/message")};
    if (status.error.empty()) status.error = text_at(item, "/statusMessage");
    if (status.error.empty() && number_at(item, "/error/code") != 0) {
      status.error = fmt::format("GKE gave error code {}.", number_at(item, "/error/code"));
    }
    if (!status.id.empty()) statuses.push_back(std::move(status));
  }
  return statuses;
}

Strings located(const ClusterRef& cluster, const Strings& flags = {}) {
  Strings all = {"--location=" + cluster.location};
  append(all, flags);
  return all;
}

plan::Operation pool_operation(const std::string& verb, const ClusterRef& cluster,
                               const std::string& pool, const Strings& flags) {
  Strings all = located(cluster, {"--cluster=" + cluster.name, "--async"});
  append(all, flags);
  return {
      .start = change({"container", "node-pools", verb, pool}, cluster.project, all),
      .poll =
          query({"container", "operations", "list"}, cluster.project,
                located(cluster, {fmt::format("--filter=targetLink~/clusters/{}\\b", cluster.name),
                                  "--format=json(name,status,statusMessage,error)"})),
      .parse = parse_operations,
  };
}

plan::Wait await_on_pools(const ClusterRef& cluster, std::string_view operation_type) {
  const std::string filter = fmt::format(
      "--filter=targetLink~/clusters/{}/nodePools/ AND operationType~{} AND NOT "
      "status=DONE",
      cluster.name, operation_type);
  return {.probe = query({"container", "operations", "list"}, cluster.project,
                         located(cluster, {filter, "--format=value(status)"})),
          .busy_words = {"PENDING", "RUNNING"},
          .deadline = std::chrono::hours(4)};
}

}  // namespace

plan::Step list_clusters(const Place& place) {
  return {.title = "List the clusters of project " + place.project,
          .action = query({"container", "clusters", "list"}, place.project)};
}

std::vector<Cluster> clusters_in(const Place& place, const plan::Outcome& listing) {
  require_complete(place, listing);
  std::vector<Cluster> clusters = all_clusters(place, listing);
  std::erase_if(clusters, [&](const Cluster& cluster) {
    return region_of(cluster.ref.location) != place.region && cluster.moved_from(place).empty();
  });
  return clusters;
}

std::optional<Cluster> find_cluster(const Place& place, const std::string& name,
                                    const plan::Outcome& listing) {
  std::vector<Cluster> clusters = clusters_in(place, listing);
  for (const std::string& location : place.locations()) {
    for (Cluster& cluster : clusters) {
      if (cluster.ref.name == name && cluster.ref.location == location) return std::move(cluster);
    }
  }
  for (Cluster& cluster : clusters) {
    if (cluster.ref.name == name && region_of(cluster.ref.location) != place.region)
      return std::move(cluster);
  }
  return std::nullopt;
}

Strings locations_of(const Place& place, const std::string& name, const plan::Outcome& listing) {
  Strings locations;
  for (const Cluster& cluster : all_clusters(place, listing)) {
    if (cluster.ref.name == name) locations.push_back(cluster.ref.location);
  }
  return locations;
}

Error no_such_cluster(const Place& place, const std::string& name, const plan::Outcome& listing) {
  const Strings elsewhere = locations_of(place, name, listing);
  Strings names;
  for (const Cluster& cluster : all_clusters(place, listing)) names.push_back(cluster.ref.name);
  const std::string hint =
      elsewhere.empty()
          ? did_you_mean(nearest(name, names), "`xpk cluster list` shows the clusters there.")
          : fmt::format("There is one of that name in {}. Check --zone.", join(elsewhere));
  return {Fault::failure,
          fmt::format("project {} has no cluster {} in {}", place.project, name,
                      join(place.locations(), " or ")),
          hint};
}

Cluster require_cluster(plan::Executor& executor, const Place& place, const std::string& name) {
  const plan::Outcome listing = executor.read(list_clusters(place));
  std::optional<Cluster> cluster = find_cluster(place, name, listing);
  if (!cluster) throw no_such_cluster(place, name, listing);
  return std::move(*cluster);
}

plan::Step describe_cluster(const ClusterRef& cluster) {
  return {.title = "Read cluster " + cluster.name,
          .action = query({"container", "clusters", "describe", cluster.name}, cluster.project,
                          located(cluster))};
}

plan::Step get_server_config(const std::string& project, const std::string& location) {
  return {.title = "Read the GKE versions of " + location,
          .action = query({"container", "get-server-config"}, project, {"--location=" + location})};
}

plan::Step get_credentials(const ClusterRef& cluster, bool through_dns) {
  return {
      .title = "Fetch the credentials of cluster " + cluster.name,
      .action = query({"container", "clusters", "get-credentials", cluster.name}, cluster.project,
                      located(cluster, through_dns ? Strings{"--dns-endpoint"} : Strings{}))};
}

plan::Run create_cluster(const ClusterRef& cluster, const Strings& flags) {
  plan::Run run = change({"container", "clusters", "create", cluster.name}, cluster.project,
                         located(cluster, flags));
  run.tolerated = {plan::ErrorKind::already_exists};  // An earlier try may have got through.
  return run;
}

plan::Run update_cluster(const ClusterRef& cluster, const Strings& flags) {
  return change({"container", "clusters", "update", cluster.name}, cluster.project,
                located(cluster, flags));
}

plan::Run set_labels(const ClusterRef& cluster, const std::map<std::string, std::string>& labels) {
  Strings pairs;
  for (const auto& [key, value] : labels) pairs.push_back(fmt::format("{}={}", key, value));
  return update_cluster(cluster, {"--update-labels=" + join(pairs, ",")});
}

plan::Run upgrade_control_plane(const ClusterRef& cluster, const std::string& version) {
  return change({"container", "clusters", "upgrade", cluster.name}, cluster.project,
                located(cluster, {"--master", "--cluster-version=" + version}));
}

plan::Run delete_cluster(const ClusterRef& cluster) {
  plan::Run run =
      change({"container", "clusters", "delete", cluster.name}, cluster.project, located(cluster));
  run.tolerated = {plan::ErrorKind::not_found};
  return run;
}

plan::Wait await_transitions(const ClusterRef& cluster) {
  plan::Run probe = query({"container", "clusters", "describe", cluster.name}, cluster.project,
                          located(cluster, {"--format=value(status)"}));
  probe.tolerated = {plan::ErrorKind::not_found};
  return {.probe = std::move(probe),
          .busy_words = {status::provisioning, status::stopping},
          .deadline = std::chrono::hours(4)};
}

plan::Wait await_pool_operations(const ClusterRef& cluster) {
  return await_on_pools(cluster, "_NODE_POOL");
}

plan::Wait await_node_upgrades(const ClusterRef& cluster) {
  return await_on_pools(cluster, "UPGRADE_NODES");
}

plan::Operation create_node_pool(const ClusterRef& cluster, const std::string& pool,
                                 const Strings& flags) {
  return pool_operation("create", cluster, pool, flags);
}

plan::Operation update_node_pool(const ClusterRef& cluster, const std::string& pool,
                                 const Strings& flags) {
  return pool_operation("update", cluster, pool, flags);
}

plan::Operation delete_node_pool(const ClusterRef& cluster, const std::string& pool) {
  plan::Operation operation = pool_operation("delete", cluster, pool, {});
  operation.start.tolerated = {plan::ErrorKind::not_found};
  return operation;
}

plan::Run resize_node_pool(const ClusterRef& cluster, const std::string& pool, int nodes) {
  // With --async this command prints no operation to follow.
  return change({"container", "clusters", "resize", cluster.name}, cluster.project,
                located(cluster, {"--node-pool=" + pool, fmt::format("--num-nodes={}", nodes)}));
}

plan::Run upgrade_node_pool(const ClusterRef& cluster, const std::string& pool,
                            const std::string& version) {
  return change({"container", "clusters", "upgrade", cluster.name}, cluster.project,
                located(cluster, {"--node-pool=" + pool, "--cluster-version=" + version}));
}

}  // namespace xpk::gcloud
