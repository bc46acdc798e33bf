#include "xpk/cluster/kubernetes/contents.hpp"

#include <fmt/format.h>

#include "xpk/cluster/features/checkpointing.hpp"
#include "xpk/cluster/features/diagnostics.hpp"
#include "xpk/cluster/features/gpus.hpp"
#include "xpk/cluster/features/ray.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/cluster/kubernetes/coredns.hpp"
#include "xpk/cluster/kubernetes/flavors.hpp"
#include "xpk/cluster/kubernetes/queues.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/workloads.hpp"
#include "xpk/plan/reads.hpp"
#include "xpk/queueing/quota.hpp"

namespace xpk::cluster {
namespace {

std::vector<Json> objects_of_interest(const Spec& spec) {
  std::vector<Json> objects = access::Records::all_identities(spec.name);
  append(objects, basic_objects());
  if (spec.scope == Scope::virtual_nodes) return objects;
  append(objects, controller_objects());
  append(objects, installer_objects(spec));
  append(objects, diagnostics_objects(spec));
  if (spec.makes_its_cluster()) append(objects, dns_objects());
  return objects;
}

/// A cluster that is set up, and whose queue has what a dry run cannot know.
Contents assumed_for_a_pool(const Spec& spec) {
  Contents contents{.objects = basic_objects(), .kueue = access::KueueApi::newest()};
  for (Json& controller : controller_objects()) {
    controller["metadata"]["labels"][kube::label::managed_by] = "<INSTALLER>";
    contents.objects.push_back(std::move(controller));
  }
  append(contents.objects, access::Records::identities(spec.name));
  contents.objects.emplace_back(kube::object(contents.kueue.version, "LocalQueue", spec.queue.name,
                                             spec.queue.space))["spec"]["clusterQueue"] =
      spec.queue.cluster_queue;
  if (spec.is_leaving)
    contents.objects.push_back(access::Records{.added = {spec.as_pool(0)}}.pools_object(spec.name));
  Json& queue = contents.objects.emplace_back(
      kube::object(contents.kueue.version, "ClusterQueue", spec.queue.cluster_queue));
  queue["spec"]["resourceGroups"] =
      queueing::with_quotas({}, "<OTHER_FLAVORS>", {{"<RESOURCE>", "<QUOTA>"}});
  return contents;
}

Json room_in(const plan::Outcome& reply) {
  return at(kube::first_item_of(reply), "/status/allocatable");
}

/// Objects of kinds that a cluster may not serve, and so cannot be read with the others.
void observe_features(plan::Executor& executor, const kube::Context& context, const Spec& spec,
                      Contents& contents) {
  std::vector<plan::Step> reads;
  for (const Strings& paths :
       {network_pair_paths(spec), checkpointing_paths(spec), ray_paths(spec)}) {
    for (const std::string& path : paths) {
      reads.push_back(kube::get_path(context, std::string(split(path, '/').back()), path));
    }
  }
  for (const plan::Outcome& reply : executor.read(std::move(reads))) {
    append(contents.objects, kube::objects_of(reply));
  }
  if (spec.features.ray_version.empty()) return;
  contents.hardware_node_room = room_in(executor.read(kube::get_a_node(
      context, fmt::format("{}={}", kube::label::machine_type, spec.device.machine_type))));
}

Strings permits_of(const Json& workload) {
  Strings pools;
  for (const Json& pod_set : at(workload, "/spec/podSets")) {
    for (const Json& toleration : at(pod_set, "/template/spec/tolerations")) {
      if (text_at(toleration, "/key") == kube::pool_permit)
        pools.push_back(text_at(toleration, "/value"));
    }
  }
  return pools;
}

std::optional<Claim> claim_of(const Json& object, const access::KueueApi& api) {
  if (kube::condition_holds(object, "Finished")) return std::nullopt;
  const kube::Workload workload = kube::Workload::parse(object);
  return Claim{
      .name = kube::full_name(workload.space, workload.name),
      .charges = queueing::charges_of(object),
      .cluster_queue = text_at(object, "/status/admission/clusterQueue"),
      .permits = permits_of(object),
      .identity = kube::object(api.version, "Workload", workload.object_name, workload.space),
      .awaits_requeueing = !kube::label_of(object, kube::label::requeue).empty()};
}

}  // namespace

Contents Contents::assumed(const Spec& spec) {
  if (!spec.pool.empty()) return assumed_for_a_pool(spec);
  if (spec.scope == Scope::virtual_nodes) return {.kueue = access::KueueApi::newest()};
  Contents contents{.objects = gke_dns_objects(), .nodes = spec.default_nodes};
  if (!spec.makes_pools()) {
    contents.nodes += spec.vms();
    contents.node_list.assign(spec.vms(),
                              {.name = "", .pool = "", .machine_type = spec.device.machine_type});
  }
  return contents;
}

const Json& Contents::find(const Json& wanted) const { return kube::find_object(objects, wanted); }

std::vector<Json> Contents::all(std::string_view kind) const {
  std::vector<Json> found;
  std::ranges::copy_if(objects, std::back_inserter(found),
                       [&](const Json& object) { return kube::kind_of(object) == kind; });
  return found;
}

std::int64_t Contents::own_nodes(const Spec& spec) const {
  return std::ranges::count_if(node_list, [&](const Node& node) {
    return node.machine_type == spec.device.machine_type && node.added_pool.empty();
  });
}

void Contents::overlay(std::span<const Json> planned) {
  for (const Json& object : planned) {
    Json merged = find(object);
    std::erase(objects, merged);
    merged.merge_patch(object);
    objects.push_back(std::move(merged));
  }
}

std::string moving_mark_of(const Spec& spec) {
  return access::moving_mark + (spec.pool.empty() ? "" : "." + spec.pool);
}

std::string Contents::mark(const Spec& spec, const std::string& key) const {
  return access::Records::among(objects, spec.name).metadata[key];
}

void observe_queues(plan::Executor& executor, const kube::Context& context, Contents& contents) {
  std::vector<plan::Step> reads;
  for (const std::string kind : {"resourceflavors", "clusterqueues", "localqueues",
                                 "admissionchecks", "provisioningrequestconfigs", "topologies"}) {
    const std::string& api =
        kind == "topologies" ? contents.kueue.topology_version : contents.kueue.version;
    reads.push_back(
        kube::get_path(context, "Kueue's " + kind, fmt::format("/apis/{}/{}", api, kind)));
  }
  for (const plan::Outcome& reply : executor.read(std::move(reads))) {
    append(contents.objects, kube::items_of(reply));
  }
}

void observe_claims(plan::Executor& executor, const kube::Context& context, Contents& contents) {
  const kube::Collection workloads =
      kube::workload_collection(split(contents.kueue.version, '/').back(), "");
  kube::visit_all(
      executor, context, workloads, [&] { contents.claims.clear(); },
      [&](const Json& object) {
        if (std::optional<Claim> claim = claim_of(object, contents.kueue))
          contents.claims.push_back(std::move(*claim));
      });
}

Contents observe_contents(plan::Executor& executor, const kube::Context& context, const Spec& spec,
                          const PoolChanges& pools) {
  using Reply = const plan::Outcome&;
  Contents contents;
  plan::Reads reads;
  reads.add(kube::get_objects(context, "what the cluster has installed", objects_of_interest(spec)),
            [&](Reply reply) { contents.objects = kube::objects_of(reply); });
  reads.add(access::get_kueue_api(context),
            [&](Reply reply) { contents.kueue = access::KueueApi::parse(reply); });
  reads.add(kube::get_a_node(context, ""),
            [&](Reply reply) { contents.nodes = kube::length_of(reply); });
  reads.add(
      kube::get_a_node(context, fmt::format("{}={}", kube::label::node_pool, kube::default_pool)),
      [&](Reply reply) { contents.default_node_room = room_in(reply); });
  reads.add(access::get_controllers_by_label(context),
            [&](Reply reply) { append(contents.objects, kube::items_of(reply)); });
  reads.run(executor);
  observe_features(executor, context, spec, contents);
  if (!contents.kueue.version.empty()) {
    observe_queues(executor, context, contents);
    if (must_reinstall_kueue(contents) || !stale_flavors(spec, contents).empty() ||
        !pools.removed.empty() || spec.is_leaving || may_lower_quota(spec, contents)) {
      observe_claims(executor, context, contents);
    }
  }
  if (!pools.at_risk(spec).empty() || !spec.makes_pools()) {
    Occupancy occupancy = Occupancy::observe(executor, context);
    contents.tenants = occupancy.tenants_by_pool();
    contents.node_list = std::move(occupancy.nodes);
  }
  return contents;
}

}  // namespace xpk::cluster
