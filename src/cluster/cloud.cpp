#include "xpk/cluster/cloud.hpp"

#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

bool is_busy(const gcloud::Cluster& cluster) {
  return gcloud::is_in_transition(cluster.status) ||
         std::ranges::any_of(cluster.pools, [&](const gcloud::NodePool& pool) {
           return pool_index(cluster.ref.name, pool.name) && gcloud::is_in_transition(pool.status);
         });
}

}  // namespace

Cloud Cloud::assumed(const Spec& spec, const gcloud::Place& place) {
  Cloud cloud{.place = place};
  if (!spec.makes_pools()) {
    cloud.cluster = {.ref = {.project = place.project, .location = place.region, .name = spec.name},
                     .is_private = spec.privacy.is_private};
  }
  if (needs_caller_address(spec.privacy, cloud.cluster)) cloud.caller_address = "<YOUR_IP>";
  return cloud;
}

bool Cloud::needs_control_plane() const {
  const auto is_default = [](const gcloud::NodePool& pool) {
    return pool.name == kube::default_pool;
  };
  return !cluster || cluster->status == "STOPPING" ||
         (cluster->status == "ERROR" && std::ranges::all_of(cluster->pools, is_default));
}

PoolChanges Cloud::compare(const Spec& spec) const {
  if (!cluster || (spec.makes_pools() && needs_control_plane()))
    return compare_pools(spec, place, {});
  return compare_pools(spec, place, cluster->pools, was_moving);
}

bool Cloud::learn_from(const Inside& inside, const Spec& spec) {
  if (!cluster || !spec.makes_pools()) return false;
  const std::size_t removals = compare(spec).removed.size();
  const std::string destination = inside.mark(spec, moving_mark);
  was_moving =
      spec.capacity && !destination.empty() && destination == spec.capacity->reservations_as_typed;
  for (gcloud::NodePool& pool : cluster->pools) {
    if (pool.status == "RUNNING_WITH_ERROR" && !pool.autoscales &&
        !inside.tenants.contains(pool.name) &&
        std::ranges::count(inside.node_list, pool.name, &Node::pool) < pool.nodes()) {
      pool.status = "ERROR";
    }
  }
  return compare(spec).removed.size() != removals;
}

std::optional<gcloud::Cluster> observe_cluster(plan::Executor& executor, const Spec& spec,
                                               const gcloud::Place& place, bool waits) {
  plan::Outcome listing = executor.read(gcloud::list_clusters(place));
  std::optional<gcloud::Cluster> cluster = gcloud::find_cluster(place, spec.name, listing);
  if (cluster && waits && is_busy(*cluster)) {
    executor.run(plan::Plan({{.title = "Wait for the operations under way on cluster " + spec.name,
                              .action = gcloud::await_transitions(cluster->ref)}}));
    listing = executor.read(gcloud::list_clusters(place));
    cluster = gcloud::find_cluster(place, spec.name, listing);
  }
  if (!cluster && !spec.makes_pools()) throw gcloud::no_such_cluster(place, spec.name, listing);
  return cluster;
}

Cloud observe_cloud(plan::Executor& executor, const Spec& spec, Cloud cloud,
                    const std::string& address_url) {
  const gcloud::Place& place = cloud.place;
  const bool is_absent = spec.makes_pools() && cloud.needs_control_plane();
  const bool adds_pools = !cloud.compare(spec).added.empty();

  std::vector<plan::Step> reads;
  std::vector<std::function<void(const plan::Outcome&)>> takers;
  const auto read = [&](plan::Step step, auto take) {
    reads.push_back(std::move(step));
    takers.emplace_back(take);
  };
  if (is_absent || (adds_pools && spec.device.kind == hardware::Kind::tpu)) {
    read(gcloud::get_server_config(place.project, place.region), [&](const plan::Outcome& reply) {
      cloud.versions = gcloud::ServerConfig::parse(gcloud::reply_of(reply));
    });
  }
  if (adds_pools && spec.device.needs_workload_policy) {
    read(gcloud::describe_policy(place, spec.device.policy_name(spec.is_super_slicing())),
         [&](const plan::Outcome& reply) { cloud.has_policy = reply.answered(); });
  }
  if (spec.scope != Scope::adapt &&
      needs_caller_address(spec.privacy, is_absent ? std::nullopt : cloud.cluster)) {
    read(get_caller_address(address_url),
         [&](const plan::Outcome& reply) { cloud.caller_address = caller_address_in(reply); });
  }
  if ((spec.cpu_limit || !spec.memory_limit.empty()) && !place.zone.empty()) {
    plan::Step step = gcloud::describe_machine_type(place, spec.device.machine_type);
    // It serves only to cap the limits. Without it, the user's values stand.
    append(std::get<plan::Run>(step.action).tolerated,
           {plan::ErrorKind::denied, plan::ErrorKind::other});
    read(std::move(step), [&](const plan::Outcome& reply) {
      if (reply.answered()) cloud.machine = gcloud::MachineSize::parse(gcloud::reply_of(reply));
    });
  }
  const std::vector<plan::Outcome> replies = executor.read(std::move(reads));
  for (std::size_t index = 0; index < replies.size(); ++index) takers[index](replies[index]);

  if (spec.checks_reservations && (adds_pools || spec.slicing != access::Slicing::none)) {
    cloud.stock = observe_stock(executor, spec, place);
  }
  return cloud;
}

}  // namespace xpk::cluster
