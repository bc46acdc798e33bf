#include "xpk/flow/clusters.hpp"

#include <fmt/format.h>

#include "xpk/cluster/as_spec.hpp"
#include "xpk/cluster/teams/state.hpp"
#include "xpk/gcloud/compute.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/supply/market.hpp"

namespace xpk::flow {
namespace {

plan::Step get_records(const access::Link& link) {
  return access::Records::read(link.context, link.cluster);
}

access::Records read_records(Run& run, const access::Link& link) {
  return access::Records::among(kube::objects_of(run.executor().read(get_records(link))),
                                link.cluster);
}

/// GKE does not say how large a pool that scales is just now. Empty if that cannot be read.
std::map<std::string, int> read_group_sizes(Run& run, const std::string& project) {
  std::map<std::string, int> sizes;
  supply::Market market;
  plan::Reads reads;
  market.read(reads, gcloud::list_instance_groups(project), "the sizes of the pools that scale",
              "roles/compute.viewer",
              [&](const plan::Outcome& reply) { sizes = gcloud::group_sizes_in(reply); });
  reads.run(run.executor());
  if (!market.gaps.empty()) run.warn(Error(Fault::failure, market.gaps));
  return sizes;
}

plan::Plan outline_occupancy(const Backend& backend) {
  plan::Plan reads({get_records(backend.assumed_link())});
  for (const kube::Collection& collection : cluster::Occupancy::collections())
    reads.add(kube::get_page(backend.context(), collection));
  return reads;
}

}  // namespace

Provisioned create_cluster(Run& run, Backend& backend, const cluster::Spec& spec) {
  Provisioned result = backend.provision(run, spec);
  if (result.failure && !spec.is_leaving) {
    const hardware::Device& device = result.spec.device;
    run.note(fmt::format(
        "{} can be used with {}. For the rest, mend the cause and run this again with {}.",
        spec.pool.empty() ? "Cluster " + spec.name : "Pool " + spec.pool, device.amount(result.vms),
        device.size_flag(result.spec.vms())));
    if (spec.ignores_pool_errors && result.lacks_only_new_pools)
      run.warn(*std::exchange(result.failure, {}));
  }
  return result;
}

cluster::Scope scope_of_pools(const Backend& backend) {
  return backend.abilities().has_real_nodes ? cluster::Scope::whole : cluster::Scope::virtual_nodes;
}

std::vector<access::Pool> read_added_pools(Run& run, Backend& backend,
                                           std::vector<access::Pool> assumed) {
  return backend
      .observe(run, std::move(assumed),
               [&](const access::Link& trial) { return read_records(run, trial).added; })
      .second;
}

Provisioned remove_pool(Run& run, Backend& backend, const std::string& name) {
  const std::string& cluster = backend.target().cluster;
  access::Records assumed;
  if (const std::optional<access::Pool> pool = access::Pool::assumed(name)) assumed.added = {*pool};
  const access::Records records =
      backend
          .observe(run, assumed,
                   [&](const access::Link& trial) { return read_records(run, trial); })
          .second;
  const std::vector<access::Pool> pools = records.pools();
  const access::Pool& pool = access::find_pool(pools, name, cluster);
  if (!pool.is_added) {
    throw Error(Fault::failure,
                fmt::format("{} is the hardware that cluster {} was made with", pool.name, cluster),
                "To give its slices up, repeat the command that made the cluster with "
                "--num-slices=0. `xpk pool list` has the names of the added pools.");
  }
  return create_cluster(run, backend, cluster::removal_of(pool, cluster, scope_of_pools(backend)));
}

bool delete_cluster(Run& run, Backend& backend) {
  const auto plan = [&] { return backend.plan_removal(run); };
  if (!run.apply(plan(), "Delete it?", plan)) return false;
  run.if_real([&] { backend.forget(run); });
  return true;
}

std::vector<ListedCluster> list_clusters(Run& run, Backend& backend) {
  std::optional<std::map<std::string, int>> group_sizes;
  std::vector<ListedCluster> listed;
  for (gcloud::Cluster& found : backend.list(run)) {
    ListedCluster& entry = listed.emplace_back(ListedCluster{.cluster = std::move(found)});
    if (!backend.target().place) continue;
    std::map<std::string, int> counts;
    for (const gcloud::NodePool& pool : entry.cluster.pools) {
      if (!pool.autoscales || !supply::has_chips(pool) || pool.instance_groups.empty()) continue;
      if (!group_sizes) group_sizes = read_group_sizes(run, entry.cluster.ref.project);
      if (!std::ranges::all_of(pool.instance_groups,
                               [&](auto& name) { return group_sizes->contains(name); }))
        continue;
      for (const std::string& name : pool.instance_groups)
        counts[pool.name] += group_sizes->at(name);
    }
    entry.cost = supply::Cost::of(entry.cluster, counts);
  }
  return listed;
}

std::pair<access::Link, std::optional<gcloud::Cluster>> look_up_cluster(
    Run& run, Backend& backend,
    const std::function<void(const access::Link&, const std::optional<gcloud::Cluster>&)>& read) {
  const access::Target& target = backend.target();
  std::optional<gcloud::Cluster> found;
  const auto first_reads = [&](const access::Link& trial) { read(trial, found); };
  if (!target.place) return {backend.connect(run, first_reads), found};
  found = gcloud::require_cluster(run.executor(), *target.place, target.cluster);
  if (!has(target.place->locations(), found->ref.location))
    backend.follow(run, found->moved_from(*target.place));
  return {run.connector().connect(*found, first_reads), found};
}

ClusterDescription describe_cluster(Run& run, Backend& backend) {
  const access::Target& target = backend.target();
  plan::Plan reads = outline_occupancy(backend);
  if (target.place) reads.add(gcloud::list_clusters(*target.place));
  run.stop_unless_real(reads);

  ClusterDescription result;
  const auto read = [&](const access::Link& trial, const std::optional<gcloud::Cluster>& found) {
    result.records = read_records(run, trial);
    // Only GKE knows of a pool that has no nodes.
    result.report =
        cluster::make_report(found.value_or(gcloud::Cluster()).pools,
                             cluster::Occupancy::observe(run.executor(), trial.context));
  };
  std::tie(result.link, result.gke) = look_up_cluster(run, backend, read);
  std::map<std::string, int> counts;
  for (const cluster::PoolReport& pool : result.report.pools) counts[pool.name] = pool.nodes;
  if (result.gke) result.cost = supply::Cost::of(*result.gke, counts);
  return result;
}

std::vector<std::pair<std::string, Json>> read_as_spec(Run& run, Backend& backend) {
  ClusterDescription found = describe_cluster(run, backend);
  return cluster::as_spec(
      {.link = found.link,
       .gke = std::move(found.gke),
       .report = std::move(found.report),
       .contents = cluster::TeamState::observe(run.executor(), found.link, {}).contents});
}

std::vector<cluster::NodeReport> list_nodes(Run& run, Backend& backend) {
  const auto read = [&](const access::Link& trial) {
    const std::vector<access::Pool> pools = read_records(run, trial).pools();
    return cluster::report_nodes(pools, cluster::Occupancy::observe(run.executor(), trial.context));
  };
  return backend.read(run, outline_occupancy(backend), read).second;
}

bool cache_image(Run& run, Backend& backend, const cluster::CacheSpec& spec) {
  const auto [link, old] = backend.observe(run, Json(), [&](const access::Link& trial) {
    return kube::reply_of(run.executor().read(cluster::get_cache(spec, trial.context)));
  });
  return run.apply(cluster::plan_cache(spec, old, link.context));
}

}  // namespace xpk::flow
