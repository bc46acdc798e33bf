#include "xpk/cluster/features/gpus.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/cluster/gke/arguments.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

using access::Capacity;

constexpr auto networking_group = "networking.gke.io";
constexpr auto networking_api = "networking.gke.io/v1";

std::vector<hardware::Network> family_networks(const Spec& spec, const Cloud& cloud, bool primary) {
  if (spec.scope != Scope::whole) return {};
  const std::string& location = cloud.cluster ? cloud.cluster->ref.location : cloud.place.region;
  std::vector<hardware::Network> networks = spec.gpus.networks(spec.name, location);
  std::erase_if(networks, [&](const auto& network) { return network.is_primary != primary; });
  return networks;
}

bool asks_for_a_place(const Strings& flags) {
  return value_of(flags, "--placement-policy") || value_of(flags, "--placement-type");
}

bool will_be_compact(const Spec& spec, const Cloud& cloud, const PoolChanges& pools) {
  if (spec.provisioning.provisioner == Provisioner::gcluster) return spec.wants_compact_pool();
  if (!pools.added.empty()) {
    const Capacity capacity = spec.capacity.value_or(Capacity());
    const std::string first = capacity.reservations.empty() ? "" : capacity.reservations[0].text();
    return asks_for_a_place(
        pool_flags(spec, cloud.place.zone, "", "", site_flags(spec, cloud, first)));
  }
  return cloud.cluster && std::ranges::any_of(cloud.cluster->pools, [&](const auto& pool) {
           const bool is_its_own = spec.pool.empty() ? !is_of_an_added_pool(pool.name)
                                                     : pool_index(spec.pool, pool.name).has_value();
           return is_its_own && pool.machine_type == spec.device.machine_type &&
                  (pool.is_compact || !pool.policy.empty());
         });
}

Json installer_pin(const std::string& key) {
  return data::json("pins.yaml").at("gpu_installers").at(key);
}

Json installer_object(const std::string& key) {
  return kube::object("apps/v1", "DaemonSet", installer_pin(key).at("name"), "kube-system");
}

std::vector<Json> pair_of(const hardware::Network& network, const hardware::Subnet& subnet) {
  Json parameters = kube::object(networking_api, "GKENetworkParamSet", subnet.pair);
  parameters["spec"] = {{"vpc", network.name},
                        {"vpcSubnet", subnet.name},
                        {"deviceMode", network.is_rdma ? "RDMA" : "NetDevice"}};
  Json device = kube::object(networking_api, "Network", subnet.pair);
  device["spec"]["type"] = "Device";
  device["spec"]["parametersRef"] = {
      {"group", networking_group}, {"kind", "GKENetworkParamSet"}, {"name", subnet.pair}};
  return {parameters, device};
}

/// GKE does not let a pair change, and no pod can use one whose subnet no pool has.
plan::StepIds remove_pairs(Draft& draft, const Strings& names, plan::StepIds after) {
  if (names.empty()) return after;
  for (const char* kind : {"networks", "gkenetworkparamsets"}) {
    Strings arguments = {"delete", fmt::format("{}.{}", kind, networking_group),
                         "--ignore-not-found", "--timeout=150s"};
    append(arguments, names);
    after = {draft.plan.add(
        {.title = fmt::format("Delete the {} {}, which name other subnets", kind, some_of(names)),
         .action = kube::kubectl(draft.context, arguments),
         .effect = plan::Effect::destroy,
         .after = after})};
  }
  std::erase_if(draft.contents.objects, [&](const Json& object) {
    return text_at(object, "/apiVersion") == networking_api && has(names, kube::name_of(object));
  });
  return after;
}

}  // namespace

std::vector<hardware::Network> primary_networks(const Spec& spec, const Cloud& cloud) {
  if (value_of(spec.cluster_arguments, "--network")) return {};
  return family_networks(spec, cloud, /*primary=*/true);
}

std::vector<hardware::Network> pool_networks(const Spec& spec, const Cloud& cloud) {
  // GKE refuses a pool that has both, and one with more interfaces than its machines.
  if (value_of(spec.pool_arguments, "--accelerator-network-profile") ||
      value_of(spec.pool_arguments, "--additional-node-network")) {
    return {};
  }
  return family_networks(spec, cloud, /*primary=*/false);
}

Strings site_flags(const Spec& spec, const Cloud& cloud, const std::string& reservation) {
  Strings flags;
  for (const hardware::Network& network : pool_networks(spec, cloud)) {
    for (const hardware::Subnet& subnet : network.subnets) {
      flags.push_back(fmt::format("--additional-node-network=network={},subnetwork={}",
                                  network.name, subnet.name));
    }
  }
  if (spec.device.kind != hardware::Kind::gpu || spec.device.needs_workload_policy ||
      asks_for_a_place(spec.pool_arguments)) {
    return flags;
  }
  const auto path = access::ReservationPath::parse(reservation);
  if (const std::string policy = path ? cloud.reservation(*path).policy : ""; !policy.empty()) {
    flags.push_back("--placement-policy=" + policy);
  } else if (spec.wants_compact_pool()) {
    flags.emplace_back("--placement-type=COMPACT");
  }
  return flags;
}

bool has_topology_labels(const Spec& spec, const Cloud& cloud, const PoolChanges& pools,
                         const std::optional<Capacity>& capacity) {
  using enum hardware::GpuFamily::TopologyLabels;
  const Capacity::Kind kind = capacity.value_or(Capacity()).kind;
  // By topology, Kueue would admit nothing to a pool that is empty.
  if (spec.gpus.topology_labels == never || spec.scales_to_zero) return false;
  if (kind == Capacity::Kind::flex_start) return true;
  return (spec.gpus.topology_labels == if_compact || kind == Capacity::Kind::reservation) &&
         will_be_compact(spec, cloud, pools);
}

std::vector<Json> installer_objects(const Spec& spec) {
  std::vector<Json> objects;
  std::ranges::transform(spec.gpus.installers, std::back_inserter(objects), installer_object);
  return objects;
}

Strings network_pair_paths(const Spec& spec) {
  if (spec.scope != Scope::whole || spec.gpus.pairs(spec.name).empty()) return {};
  return {fmt::format("/apis/{}/gkenetworkparamsets", networking_api),
          fmt::format("/apis/{}/networks", networking_api)};
}

plan::StepIds add_installers(Draft& draft, const Spec& spec, const PoolChanges& pools,
                             const plan::StepIds& after) {
  plan::StepIds steps;
  for (const std::string& key : spec.gpus.installers) {
    const Json& live = draft.contents.find(installer_object(key));
    // Two families have installers of one name, each for its own nodes.
    const bool is_for_others =
        !pools.added.empty() && !contains(live.dump(), spec.device.accelerator);
    if (!live.is_null() && !is_for_others) continue;
    const std::string location = manifest_location(spec, key, installer_pin(key).at("url"));
    steps.push_back(draft.plan.add({.title = "Install " + key,
                                    .action = kube::apply_release(draft.context, location),
                                    .effect = plan::Effect::add,
                                    .after = after}));
  }
  return steps;
}

plan::StepIds add_network_pairs(Draft& draft, const Spec& spec, const Cloud& cloud,
                                const PoolChanges& pools, plan::StepIds after) {
  Strings attached;
  for (const gcloud::NodePool& pool : pools.staying()) append(attached, pool.extra_subnets);
  std::vector<Json> objects;
  Strings wrong;
  Strings unattached;
  for (const hardware::Network& network : pool_networks(spec, cloud)) {
    for (const hardware::Subnet& subnet : network.subnets) {
      if (pools.added.empty() && !has(attached, subnet.name)) {
        unattached.push_back(subnet.name);
        continue;
      }
      const std::vector<Json> pair = pair_of(network, subnet);
      const Json& live = draft.contents.find(pair[0]);
      if (!pools.added.empty() && !live.is_null() && !kube::is_satisfied_by(pair[0], live)) {
        wrong.push_back(subnet.pair);
      }
      append(objects, pair);
    }
  }
  if (!unattached.empty() && !pools.staying().empty()) {
    draft.plan.note(
        fmt::format("Node pool {} is not attached to {}, so its pods cannot use GPUDirect. When it "
                    "is idle, run this command with --num-slices=0, and then as it is.",
                    pools.staying().front().name, some_of(unattached, 4)));
  }
  return draft.supply("Let pods use the GPU networks", std::move(objects),
                      remove_pairs(draft, wrong, std::move(after)));
}

}  // namespace xpk::cluster
