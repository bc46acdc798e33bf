#include "xpk/cluster/gke/cloud.hpp"

#include <fmt/format.h>

#include "xpk/cluster/features/diagnostics.hpp"
#include "xpk/cluster/features/pathways.hpp"
#include "xpk/cluster/gke/versions.hpp"
#include "xpk/gcloud/buckets.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/plan/reads.hpp"

namespace xpk::cluster {
namespace {

bool has_pools_in_transition(const gcloud::Cluster& cluster, const Spec& spec) {
  return std::ranges::any_of(cluster.pools, [&](const gcloud::NodePool& pool) {
    return (pool_index(spec.pool_prefix(), pool.name) || pool.name == kube::pathways_pool) &&
           gcloud::is_in_transition(pool.status);
  });
}

/// A read whose refusal does not stop the command.
plan::Step as_optional(plan::Step read) {
  append(std::get<plan::Run>(read.action).tolerated,
         {plan::ErrorKind::denied, plan::ErrorKind::other});
  return read;
}

void read_market(plan::Reads& reads, const Spec& spec, Cloud& cloud) {
  if (cloud.market || !cloud.buys_first_slices(spec)) return;
  cloud.market.emplace().read_zone(reads, cloud.place, spec.device);
  cloud.market->read_quotas(reads, cloud.place.project, spec.device,
                            std::array{spec.capacity->kind});
}

void read_for_features(plan::Reads& reads, const Spec& spec, Cloud& cloud) {
  const Features& features = spec.features;
  const gcloud::Place& place = cloud.place;
  if (lacks_pathways_pool(spec, cloud)) {
    const std::string& type = features.pathways_machine_type;
    reads.add(gcloud::describe_machine_type(place, type), [&](const plan::Outcome& reply) {
      if (!reply.answered()) {
        throw Error(Fault::failure, fmt::format("zone {} has no {} machines", place.zone, type),
                    "Pass another --pathways-gce-machine-type. `gcloud compute machine-types list` "
                    "shows them.");
      }
      require_room_for_a_head(type, gcloud::MachineSize::parse(gcloud::reply_of(reply)));
    });
  }
  if (!spec.project_number.empty()) {
    cloud.project_number = spec.project_number;
  } else if (features.checkpointing || features.diagnostics) {
    reads.add(gcloud::get_project_number(place.project), [&](const plan::Outcome& reply) {
      cloud.project_number = gcloud::project_number_of(reply);
    });
  }
  if (features.checkpointing) {
    const std::string& bucket = features.checkpointing->bucket;
    reads.add(gcloud::get_bucket_policy(place.project, bucket), [&](const plan::Outcome& reply) {
      if (reply.failure.kind == plan::ErrorKind::not_found) {
        throw Error(Fault::failure, "there is no bucket gs://" + bucket,
                    "Create it, or pass another --mtc-gcs-bucket.");
      }
      if (!reply.answered()) {
        throw Error(Fault::failure,
                    "you may not let the checkpointing agent write to gs://" + bucket,
                    reply.failure.cause);
      }
      cloud.checkpoint_bucket_policy = gcloud::reply_of(reply);
    });
  }
  if (features.diagnostics) {
    reads.add(get_project_policy(place.project),
              [&](const auto& reply) { cloud.project_policy = gcloud::reply_of(reply); });
  }
  if (const auto& board = features.tensorboard) {
    reads.add(gcloud::list_tensorboards(place.project, board->region),
              [&cloud, name = board->name](const plan::Outcome& reply) {
                cloud.tensorboard_id = gcloud::find_tensorboard(reply, name);
              });
  }
}

}  // namespace

Cloud Cloud::assumed(const Spec& spec, const gcloud::Place& place) {
  Cloud cloud{.place = place};
  if (!spec.makes_its_cluster()) {
    cloud.cluster = {.ref = {.project = place.project, .location = place.region, .name = spec.name},
                     .is_private = spec.privacy.is_private};
    if (!spec.pool.empty()) cloud.cluster->channel = channel_of(spec);
    if (spec.is_leaving)
      cloud.cluster->pools.emplace_back(wanted_pool(spec, place.zone)).name = spec.pool_name(0);
  }
  if (needs_caller_address(spec.privacy, cloud.cluster)) cloud.caller_address = "<YOUR_IP>";
  if (!spec.project_number.empty()) cloud.project_number = spec.project_number;
  return cloud;
}

gcloud::Reservation Cloud::reservation(const access::ReservationPath& path) const {
  if (!stock) return {};
  const access::ReservationPath root = {.project = path.project, .name = path.name};
  const auto found = stock->reservations.find(root.relative_to(place.project));
  return found == stock->reservations.end() ? gcloud::Reservation() : found->second;
}

bool Cloud::needs_control_plane() const {
  const auto is_default = [](const gcloud::NodePool& pool) {
    return pool.name == kube::default_pool;
  };
  return !cluster || cluster->status == gcloud::status::stopping ||
         (cluster->status == gcloud::status::error &&
          std::ranges::all_of(cluster->pools, is_default));
}

bool Cloud::buys_first_slices(const Spec& spec) const {
  // A failover has looked at all its zones already.
  if (spec.scope != Scope::whole || spec.is_searching() || spec.slices == 0 || !spec.capacity ||
      !spec.capacity->reservations.empty() ||
      wanted_pool(spec, place.zone).machine_type != spec.device.machine_type)
    return false;
  return needs_control_plane() || (!spec.pool.empty() && compare(spec).staying().empty());
}

PoolChanges Cloud::compare(const Spec& spec) const {
  if (!cluster || (spec.makes_pools() && needs_control_plane()))
    return compare_pools(spec, place, {});
  return compare_pools(spec, place, cluster->pools, was_moving, busy_pools);
}

bool Cloud::learn_from(const Contents& contents, const Spec& spec) {
  if (!cluster || !spec.makes_pools()) return false;
  const std::size_t removals = compare(spec).removed.size();
  const std::string destination = contents.mark(spec, moving_mark_of(spec));
  was_moving =
      spec.capacity && !destination.empty() && destination == spec.capacity->reservations_as_typed;
  busy_pools.clear();
  for (gcloud::NodePool& pool : cluster->pools) {
    const auto nodes = std::ranges::count(contents.node_list, pool.name, &Node::pool);
    pool.has_nodes = nodes > 0;
    if (contents.tenants.contains(pool.name)) {
      busy_pools.insert(pool.name);
    } else if (pool.status == gcloud::status::running_with_error && !pool.autoscales &&
               nodes < pool.nodes()) {
      pool.status = gcloud::status::error;
    }
  }
  return compare(spec).removed.size() != removals;
}

void observe_cluster(plan::Executor& executor, const Spec& spec, Cloud& cloud, bool expects_none) {
  // An added pool may be in another zone than a zonal cluster.
  const gcloud::Place place =
      !spec.pool.empty() && cloud.cluster
          ? gcloud::Place::at(cloud.place.project, cloud.cluster->ref.location)
          : cloud.place;
  plan::Reads reads;
  reads.add(gcloud::list_clusters(place), [&](const plan::Outcome& listing) {
    cloud.cluster = gcloud::find_cluster(place, spec.name, listing);
    cloud.namesakes = gcloud::locations_of(place, spec.name, listing);
    if (!cloud.cluster && !spec.makes_its_cluster())
      throw gcloud::no_such_cluster(place, spec.name, listing);
  });
  if (expects_none) read_market(reads, spec, cloud);
  if (expects_none && picks_its_version(spec)) {
    // If this fails and the versions are needed, `observe_cloud` asks again.
    reads.add(as_optional(gcloud::get_server_config(place.project, place.region)),
              [&](const plan::Outcome& reply) {
                if (!cloud.cluster && reply.answered())
                  cloud.versions = gcloud::ServerConfig::parse(gcloud::reply_of(reply));
              });
  }
  reads.run(executor);
}

void await_cluster(plan::Executor& executor, const Spec& spec, Cloud& cloud) {
  const auto await = [&](plan::Wait wait) {
    executor.run(plan::Plan({{.title = "Wait for the operations under way on cluster " + spec.name,
                              .action = std::move(wait)}}));
    observe_cluster(executor, spec, cloud);
  };
  if (cloud.cluster && gcloud::is_in_transition(cloud.cluster->status))
    await(gcloud::await_transitions(cloud.cluster->ref));
  if (cloud.cluster && has_pools_in_transition(*cloud.cluster, spec))
    await(gcloud::await_pool_operations(cloud.cluster->ref));
}

Cloud observe_cloud(plan::Executor& executor, const Spec& spec, Cloud cloud,
                    const std::string& address_url) {
  const gcloud::Place& place = cloud.place;
  const bool is_absent = spec.makes_pools() && cloud.needs_control_plane();
  const PoolChanges pools = cloud.compare(spec);
  const bool adds_pools = !pools.added.empty();

  plan::Reads reads;
  read_market(reads, spec, cloud);
  read_for_features(reads, spec, cloud);
  if (spec.scope == Scope::whole && spec.provisioning.provisioner != Provisioner::gcluster &&
      (is_absent || adds_pools) && !spec.gpus.pairs(spec.name).empty()) {
    reads.add(Vpc::list(place), [&](const plan::Outcome& reply) {
      cloud.vpc = Vpc::observe(executor, place, spec.name, reply);
    });
  }
  const bool needs_versions = is_absent
                                  ? picks_its_version(spec)
                                  : lacks_pathways_pool(spec, cloud) ||
                                        (adds_pools && spec.device.kind == hardware::Kind::tpu);
  if (!cloud.versions && needs_versions) {
    reads.add(gcloud::get_server_config(place.project, place.region),
              [&](const plan::Outcome& reply) {
                cloud.versions = gcloud::ServerConfig::parse(gcloud::reply_of(reply));
              });
  }
  if (adds_pools && spec.device.needs_workload_policy) {
    reads.add(gcloud::describe_policy(place, spec.device.policy_name(spec.is_super_slicing())),
              [&](const plan::Outcome& reply) { cloud.has_policy = reply.answered(); });
  }
  if (spec.scope != Scope::adapt &&
      needs_caller_address(spec.privacy, is_absent ? std::nullopt : cloud.cluster)) {
    reads.add(get_caller_address(address_url),
              [&](const plan::Outcome& reply) { cloud.caller_address = caller_address_in(reply); });
  }
  if ((spec.cpu_limit || !spec.memory_limit.empty()) && !place.zone.empty()) {
    // It serves only to cap the limits. Without it, the user's values stand.
    reads.add(as_optional(gcloud::describe_machine_type(place, spec.device.machine_type)),
              [&](const plan::Outcome& reply) {
                if (reply.answered())
                  cloud.machine = gcloud::MachineSize::parse(gcloud::reply_of(reply));
              });
  }
  reads.run(executor);

  if (spec.checks_reservations &&
      (adds_pools || !pools.resized.empty() || spec.slicing != access::Slicing::none)) {
    cloud.stock = observe_stock(executor, spec, place);
  }
  return cloud;
}

}  // namespace xpk::cluster
