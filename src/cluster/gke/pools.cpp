#include "xpk/cluster/gke/pools.hpp"

#include <map>

#include <fmt/format.h>

#include "xpk/access/old_upstream.hpp"
#include "xpk/cluster/gke/arguments.hpp"
#include "xpk/cluster/gke/scaling.hpp"
#include "xpk/gcloud/version.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::cluster {
namespace {

using access::Capacity;
using gcloud::NodePool;

Strings capacity_flags(const Spec& spec, const std::string& reservation) {
  const int vms = spec.device.vms_per_slice;
  const Capacity::Kind kind = spec.capacity.value_or(Capacity()).kind;
  if (kind == Capacity::Kind::flex_start) {
    Strings flags = {
        "--num-nodes=0",
        "--flex-start",
        "--enable-autoscaling",
        fmt::format("--max-nodes={}", spec.device.kind == hardware::Kind::tpu ? vms : 1000),
        "--location-policy=ANY",
        "--reservation-affinity=none",
        "--no-enable-autorepair"};
    if (spec.device.kind == hardware::Kind::gpu) flags.emplace_back("--enable-queued-provisioning");
    return flags;
  }
  Strings flags =
      spec.scales_to_zero ? scaling_flags(spec) : Strings{fmt::format("--num-nodes={}", vms)};
  if (kind == Capacity::Kind::spot) flags.emplace_back("--spot");
  if (!reservation.empty()) {
    append(flags, {"--reservation-affinity=specific", "--reservation=" + reservation});
  }
  return flags;
}

Strings tpu_flags(const Spec& spec, const std::string& version) {
  const hardware::Device& device = spec.device;
  Strings flags;
  if (!version.empty()) flags.push_back("--node-version=" + version);
  if (!device.is_multi_host()) return flags;
  if (!device.needs_workload_policy) {
    append(flags, {"--placement-type=COMPACT", "--tpu-topology=" + device.topology.text()});
  }
  flags.emplace_back("--max-pods-per-node=15");
  return flags;
}

Strings gpu_flags(const Spec& spec) {
  Strings flags = {fmt::format("--accelerator=type={},count={},gpu-driver-version=latest",
                               spec.device.accelerator, spec.device.chips_per_vm)};
  append(flags, spec.gpus.pool_flags);
  return flags;
}

std::string capacity_of(const NodePool& pool) {
  if (!pool.reservation.empty()) return "reserved";
  if (pool.flex_start) return "flex-start";
  return pool.spot ? "Spot" : "on-demand";
}

bool has_same_shape(const NodePool& pool, const NodePool& wanted, const hardware::Device& device) {
  if (device.kind == hardware::Kind::gpu) return true;  // Such a pool has a size, and no shape.
  if (!wanted.policy.empty() && pool.policy == wanted.policy) return true;
  const auto joins_cubes = [](const NodePool& any) {
    return contains(any.policy, "-ss-placement");
  };
  if (joins_cubes(pool) != joins_cubes(wanted)) return false;
  // Upstream 0.12 gave a topology to the pools that now have a policy, and to single hosts.
  if (pool.topology == wanted.topology) return true;
  return pool.topology.empty() && pool.policy.empty() && !device.is_multi_host();
}

/// How its hardware differs, or nothing if it does not.
std::string misfit_of(const NodePool& pool, const NodePool& wanted, const Spec& spec) {
  // With auto-provisioning, the cluster offers every shape of its accelerator.
  const bool any_shape_will_do =
      spec.autoprovisioning &&
      split(pool.machine_type, '-').front() == split(wanted.machine_type, '-').front();
  if (!any_shape_will_do && pool.machine_type != wanted.machine_type) {
    return fmt::format("its machines are {}, not {}", pool.machine_type, wanted.machine_type);
  }
  if (!any_shape_will_do && !has_same_shape(pool, wanted, spec.device)) {
    const auto shape = [](const NodePool& any) {
      return any.policy.empty() ? any.topology : any.policy;
    };
    return fmt::format("its shape is {}, not {}", shape(pool).empty() ? "one host" : shape(pool),
                       shape(wanted));
  }
  return "";
}

/// Why the pool cannot stay, or nothing if it can.
std::string flaw_of(const NodePool& pool, const NodePool& wanted, const Spec& spec) {
  if (pool.status == gcloud::status::error)
    return pool.has_nodes ? "it is broken" : "it is in ERROR";
  if (std::string misfit = misfit_of(pool, wanted, spec); !misfit.empty()) return misfit;
  if (capacity_of(pool) != capacity_of(wanted)) {
    return fmt::format("its VMs are {}, not {}", capacity_of(pool), capacity_of(wanted));
  }
  return "";
}

bool is_on_other_reservation(const NodePool& pool, const Spec& spec, const std::string& project) {
  const auto used = access::ReservationPath::parse(pool.reservation);
  if (!used || !spec.capacity || spec.capacity->reservations.empty()) return false;
  return std::ranges::none_of(spec.capacity->reservations, [&](const auto& entry) {
    const access::ReservationPath named = entry.relative_to(project);
    return named.covers(used->relative_to(project)) || used->relative_to(project).covers(named);
  });
}

std::string reason_to_shrink(const Spec& spec) {
  if (spec.is_leaving) return fmt::format("pool {} is removed", spec.pool);
  return fmt::format("{} shrinks to {}", spec.pool.empty() ? "the cluster" : "pool " + spec.pool,
                     count_of(spec.slices, "slice"));
}

/// Decides about the pools that have the right hardware, and adds those that are missing.
void choose_among(std::vector<NodePool> fit, const Spec& spec, const gcloud::Place& place,
                  const std::set<std::string>& busy, PoolChanges& changes) {
  const auto others = std::ranges::stable_partition(fit, [&](const NodePool& pool) {
    return !is_on_other_reservation(pool, spec, place.project);
  });
  // Someone who adds slices from a new reservation, or still names one in use, is not moving.
  const bool starts_to_move = others.size() == fit.size() && std::ssize(fit) >= spec.slices;
  changes.is_moving = !others.empty() && (changes.is_moving || starts_to_move);

  if (std::ssize(fit) > spec.slices && !changes.is_moving) {
    std::ranges::stable_partition(
        fit, [](const NodePool& pool) { return pool.autoscales || pool.nodes() > 0; });
    std::ranges::stable_partition(fit,
                                  [&](const NodePool& pool) { return busy.contains(pool.name); });
  }
  const NodePool wanted = wanted_pool(spec, place.zone);
  std::set<std::string> taken;
  for (const NodePool& pool : fit) {
    const bool is_elsewhere = is_on_other_reservation(pool, spec, place.project);
    if (std::ssize(taken) == spec.slices) {
      changes.removed.push_back({.pool = pool, .reason = reason_to_shrink(spec)});
    } else if (is_elsewhere && changes.is_moving) {
      changes.removed.push_back(
          {.pool = pool, .reason = "it uses reservation " + pool.reservation});
    } else {
      const bool has_its_size = pool.autoscales || wanted.autoscales ||
                                pool.nodes_per_zone == wanted.nodes_per_zone ||
                                !has_same_shape(pool, wanted, spec.device);
      (has_its_size ? changes.kept : changes.resized).push_back(pool);
      if (is_elsewhere) changes.on_other_reservations.push_back(pool.name);
      taken.insert(pool.name);
    }
  }
  for (int index = 0; std::ssize(taken) < spec.slices; ++index) {
    if (taken.insert(spec.pool_name(index)).second) changes.added.push_back(spec.pool_name(index));
  }
}

/// GKE gives the node pools that it makes the labels that their first pods select.
bool was_provisioned_for(const NodePool& pool, const Spec& spec) {
  return pool.is_autoprovisioned && pool.label(kube::label::pool) == spec.pool;
}

void require_zone(const NodePool& pool, const NodePool& wanted, const Spec& spec) {
  if (spec.is_leaving || std::ranges::is_permutation(pool.zones, wanted.zones)) return;
  throw Error(
      Fault::failure,
      fmt::format("node pool {} is in {}, not in {}", pool.name, join(pool.zones),
                  join(wanted.zones)),
      spec.pool.empty()
          ? fmt::format("Pass the --zone of cluster {}, or another name for a new cluster.",
                        spec.name)
          : fmt::format("Pass the --zone of pool {}, or remove that pool first.", spec.pool));
}

}  // namespace

std::optional<int> pool_index(const std::string& prefix, const std::string& pool) {
  const std::int64_t index = parse_integer(split(pool, '-').back()).value_or(-1);
  if (index > INT32_MAX || pool != fmt::format("{}-np-{}", prefix, index)) return std::nullopt;
  return static_cast<int>(index);
}

bool is_of_an_added_pool(const std::string& pool) {
  const std::string prefix = pool.substr(0, pool.rfind("-np-"));
  const std::optional<access::Pool> added = access::Pool::assumed(prefix);
  return added && added->name == prefix && pool_index(prefix, pool);
}

Strings pool_flags(const Spec& spec, const std::string& zone, const std::string& reservation,
                   const std::string& version, const Strings& site) {
  const bool has_gpus = spec.device.kind == hardware::Kind::gpu;
  Strings flags = {
      "--node-locations=" + zone,
      "--machine-type=" + spec.device.machine_type,
      "--enable-gvnic",
      has_gpus ? "--scopes=https://www.googleapis.com/auth/cloud-platform" : pool_scopes,
  };
  append(flags, capacity_flags(spec, reservation));
  if (spec.device.kind == hardware::Kind::tpu) append(flags, tpu_flags(spec, version));
  if (has_gpus) append(flags, gpu_flags(spec));
  if (spec.device.needs_workload_policy) {
    flags.push_back("--placement-policy=" + spec.device.policy_name(spec.is_super_slicing()));
  }
  append(flags, site);
  // TPUs work without their further interfaces. GPUs have no RDMA then.
  constexpr auto profile = "--accelerator-network-profile=auto";
  if (spec.device.has_network_profile &&
      (has_gpus || gcloud::knows_flag(spec.gcloud_version, profile))) {
    append(flags, {profile, "--node-labels=cloud.google.com/gke-networking-dra-driver=true"});
  }
  if (!spec.pool.empty()) {
    // The taint keeps out the jobs of other pools, and those of tools that know of only one.
    const std::string mark = fmt::format("{}={}", kube::label::pool, spec.pool);
    flags = with_custom(std::move(flags),
                        Strings{"--node-labels=" + mark, "--node-taints=" + mark + ":NoSchedule"});
  }
  if (spec.identity) flags.emplace_back("--workload-metadata=GKE_METADATA");
  if (spec.maintenance_interval != "AS_NEEDED") {  // The default, and the flag needs gcloud's beta.
    flags.push_back("--host-maintenance-interval=" + spec.maintenance_interval);
  }
  return with_custom(std::move(flags), spec.pool_arguments);
}

NodePool wanted_pool(const Spec& spec, const std::string& zone) {
  const std::string reservation = spec.capacity.value_or(Capacity()).reservations_as_typed;
  const Strings flags = pool_flags(spec, zone, reservation, "");
  const auto text = [&](std::string_view name) { return value_of(flags, name).value_or(""); };
  NodePool pool{
      .name = "",
      .machine_type = text("--machine-type"),
      .nodes_per_zone = static_cast<int>(parse_integer(text("--num-nodes")).value_or(0)),
      .autoscales = value_of(flags, "--enable-autoscaling").has_value(),
      .topology = value_of(flags, "--tpu-topology").value_or(spec.device.topology.text()),
      .policy = text("--placement-policy"),
      .spot = value_of(flags, "--spot").has_value(),
      .flex_start = value_of(flags, "--flex-start").has_value(),
      .reservation = text("--reservation"),
  };
  const std::string zones = text("--node-locations");
  for (const std::string_view item : split(zones, ',')) pool.zones.emplace_back(item);
  return pool;
}

bool has_hardware_of(const NodePool& pool, const Spec& spec) {
  return misfit_of(pool, wanted_pool(spec, ""), spec).empty();
}

Strings check_arguments_against(const Spec& spec, std::span<const NodePool> staying) {
  Strings unknown;
  for (const NodePool& pool : staying) {
    for (const std::string& argument : spec.pool_arguments) {
      const std::string flag(split(argument, '=').front());
      const std::string value = value_of(spec.pool_arguments, flag).value_or("");
      const auto [first, last] = pool.settings.equal_range(flag);
      if (first == last || (flag == "--disk-size" && !parse_integer(value))) {
        if (!has(unknown, flag)) unknown.push_back(flag);
        continue;
      }
      for (const std::string_view item : split(value, ',')) {
        const auto is_it = [&](const auto& setting) {
          return lower(setting.second) == lower(item);
        };
        if (std::any_of(first, last, is_it)) continue;
        throw Error(Fault::failure,
                    fmt::format("node pool {} was made without {}={}", pool.name, flag, item),
                    "Custom arguments reach only new pools. Leave it out, change the pools with "
                    "`gcloud container "
                    "node-pools update`, or when they are idle run this command with "
                    "--num-slices=0, and then as it is.");
      }
    }
  }
  return unknown;
}

std::vector<NodePool> PoolChanges::staying() const {
  std::vector<NodePool> pools = kept;
  append(pools, resized);
  return pools;
}

std::int64_t PoolChanges::usable_vms(const Spec& spec) const {
  const int wanted = spec.device.vms_per_slice;
  std::int64_t vms = std::ssize(kept) * wanted;
  if (spec.device.kind != hardware::Kind::gpu) return vms;
  for (const NodePool& pool : resized) vms += std::min(pool.nodes(), wanted);
  return vms;
}

Strings PoolChanges::at_risk(const Spec& spec) const {
  Strings names;
  for (const Removal& removal : removed) names.push_back(removal.pool.name);
  for (const NodePool& pool : resized) names.push_back(pool.name);
  for (const NodePool& pool : kept) {
    if (pool.status == gcloud::status::running_with_error || stops_scaling(pool, spec) ||
        (spec.identity && !pool.has_identity) || has(spec.addons, lustre_addon)) {
      names.push_back(pool.name);
    }
  }
  return names;
}

PoolChanges compare_pools(const Spec& spec, const gcloud::Place& place,
                          std::span<const NodePool> pools, bool was_moving,
                          const std::set<std::string>& busy) {
  PoolChanges changes{.is_moving = was_moving};
  std::map<int, NodePool> ours;
  for (const NodePool& pool : pools) {
    if (pool.status == gcloud::status::stopping) continue;
    if (const auto index = pool_index(spec.pool_prefix(), pool.name)) {
      ours.emplace(*index, pool);
    } else if (spec.is_leaving && was_provisioned_for(pool, spec)) {
      changes.removed.push_back({.pool = pool, .reason = reason_to_shrink(spec)});
    } else if (spec.makes_pools() && spec.pool.empty() &&
               has(old_upstream::unused_pools, pool.name)) {
      changes.removed.push_back({.pool = pool, .reason = "Pathways no longer uses it"});
    }
  }
  if (!spec.makes_pools()) {
    for (const auto& [index, pool] : ours) changes.kept.push_back(pool);
    return changes;
  }

  const NodePool wanted = wanted_pool(spec, place.zone);
  std::vector<NodePool> fit;
  for (const auto& [index, pool] : ours) {
    require_zone(pool, wanted, spec);
    if (std::string flaw = flaw_of(pool, wanted, spec); flaw.empty()) {
      fit.push_back(pool);
    } else {
      changes.removed.push_back({.pool = pool, .reason = std::move(flaw)});
    }
  }
  choose_among(std::move(fit), spec, place, busy, changes);
  return changes;
}

}  // namespace xpk::cluster
