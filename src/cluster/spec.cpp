#include "xpk/cluster/spec.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/cluster/gke/arguments.hpp"
#include "xpk/cluster/gke/pools.hpp"
#include "xpk/cluster/gke/scaling.hpp"
#include "xpk/cluster/gke/versions.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/cluster/toolkit/deployment.hpp"
#include "xpk/gcloud/place.hpp"

namespace xpk::cluster {
namespace {

using access::Slicing;
using hardware::Kind;

int check_slices(Problems& problems, const Options& options) {
  constexpr Range range = {0, limits::slices};
  const int slices =
      check_number(problems, "--num-slices", options.num_slices.value_or("1"), range);
  if (!options.num_cubes) return slices;
  const int cubes = check_number(problems, "--num-cubes", *options.num_cubes, range);
  if (!options.super_slicing) {
    problems.add("--num-cubes needs --super-slicing", "Otherwise, pass --num-slices.");
  } else if (options.num_slices && slices != cubes) {
    problems.add("--num-cubes and --num-slices differ", "They mean the same. Pass only one.");
  }
  return cubes;
}

void check_size(Problems& problems, const Spec& spec) {
  const bool is_virtual = spec.scope == Scope::virtual_nodes;
  const int most = is_virtual ? limits::local_nodes : limits::nodes;
  if (spec.vms() + spec.default_nodes > most) {
    problems.add(fmt::format("{} and the default pool are {} nodes, over {} limit of {}",
                             spec.device.amount(spec.vms()), spec.vms() + spec.default_nodes,
                             is_virtual ? "a local cluster's" : "GKE's", most),
                 fmt::format("Pass {} or fewer.",
                             spec.device.size_flag(std::max(most - spec.default_nodes, 0))));
  }
  if (!spec.makes_pools() || spec.slices == 0 || spec.name.size() > limits::name_length ||
      !spec.pool.empty())
    return;
  if (const std::string last = spec.pool_name(spec.slices - 1); last.size() > limits::name_length) {
    problems.add(
        fmt::format("the name {} is too long for its node pools", spec.name),
        fmt::format("GKE allows 40 characters, and one would be {}. Shorten --cluster to {}.", last,
                    limits::name_length - (last.size() - spec.name.size())));
  }
}

/// The names of the devices for which `is_fit` holds, one for each topology.
std::string names_where(auto is_fit) {
  Strings names;
  for (const hardware::Device& device : hardware::all_devices()) {
    if (device.name != device.device_type && is_fit(device)) names.push_back(device.name);
  }
  return join(names);
}

Slicing check_slicing(Problems& problems, const Options& options, const Spec& spec) {
  if (!options.sub_slicing && !options.super_slicing) return Slicing::none;
  if (options.sub_slicing && options.super_slicing) {
    problems.add("--sub-slicing and --super-slicing contradict each other",
                 "Pass only one of them.");
    return Slicing::none;
  }
  const std::string flag = options.sub_slicing ? "--sub-slicing" : "--super-slicing";
  const auto is_fit = [&](const hardware::Device& device) {
    if (options.sub_slicing) return !device.sub_slices.empty();
    return !device.topology.axes.empty() && device.topology == device.super_slice_cube;
  };
  if (!spec.device.name.empty() && !is_fit(spec.device)) {
    problems.add(fmt::format("{} does not work with {}", flag, spec.device.name),
                 "It works with " + names_where(is_fit) + ".");
  }
  if (spec.scope != Scope::virtual_nodes &&
      (!spec.capacity || spec.capacity->reservations.empty())) {
    problems.add(flag + " needs a reservation",
                 "Pass one of deployment type DENSE with --reservation.");
  }
  return options.sub_slicing ? Slicing::sub : Slicing::super;
}

std::optional<gcloud::ChipRange> check_autoprovisioning(Problems& problems, const Options& options,
                                                        const Spec& spec) {
  if (!options.autoprovisioning) {
    if (options.least_chips || options.most_chips) {
      problems.note("The limits on chips have no effect without --enable-autoprovisioning.");
    }
    return std::nullopt;
  }
  if (spec.device.kind == Kind::cpu) {
    problems.add("--enable-autoprovisioning does not work with a CPU type",
                 "Leave it out, and set the size with --num-slices.");
  }
  const gcloud::ChipRange range = {
      .least = check_number(problems, "--autoprovisioning-min-chips",
                            options.least_chips.value_or("0"), {0}),
      .most = options.most_chips
                  ? check_number(problems, "--autoprovisioning-max-chips", *options.most_chips, {0})
                  : spec.vms() * spec.device.chips_per_vm,
  };
  if (range.least >= range.most) {
    problems.add(
        fmt::format("auto-provisioning cannot range from {} to {} chips", range.least, range.most),
        "Pass an --autoprovisioning-max-chips that is above the minimum.");
  }
  return range;
}

void check_scaling(Problems& problems, const Options& options, Spec& spec) {
  spec.keeps.scaling = !options.scale_to_zero;
  if (options.scale_to_zero != true) return;
  if (spec.is_flex() || spec.autoprovisioning) {
    problems.note(
        "--scale-to-zero has no effect: GKE removes idle flex-start and auto-provisioned nodes "
        "anyway.");
    return;
  }
  spec.scales_to_zero = true;
  if (spec.capacity && !spec.capacity->reservations.empty() && spec.scope == Scope::whole)
    problems.note(
        "With --scale-to-zero, others can use the reservation meanwhile. It is billed all the "
        "same.");
}

void check_default_pool(Problems& problems, const Options& options, Spec& spec) {
  spec.default_machine_type = options.default_machine_type;
  if (!options.old_default_machine_type.empty()) {
    problems.note("--cluster-cpu-machine-type is the old name of --default-pool-cpu-machine-type.");
    spec.default_machine_type = options.old_default_machine_type;
  }
  if (!is_dns_label(spec.default_machine_type)) {
    problems.add(
        fmt::format("--default-pool-cpu-machine-type cannot be '{}'", spec.default_machine_type),
        "Give a machine type, such as e2-standard-16.");
  }
  spec.default_nodes =
      check_number(problems, "--default-pool-cpu-num-nodes", options.default_nodes, {1, 1000});
}

void name_pool(Problems& problems, Spec& spec) {
  if (!spec.capacity) spec.capacity.emplace();
  spec.pool = access::Pool::name_for(spec.device, spec.capacity->kind);
  if (spec.pool == spec.name) {
    problems.add(fmt::format("cluster {} cannot have a pool of its own name", spec.name),
                 "The node pools of both would have the same names.");
  }
  if (!spec.zone.empty() && !gcloud::is_zone(spec.zone))
    problems.add(fmt::format("the zone of a pool cannot be '{}'", spec.zone),
                 "Give one such as us-east5-a.");
}

void check_drivers(Problems& problems, const Options& options, Spec& spec) {
  for (std::size_t index = 0; index < drivers.size(); ++index) {
    if (options.drivers_wanted.at(index)) spec.addons.emplace_back(drivers.at(index).addon);
  }
  Strings implied = spec.features.addons();
  // These families get what their blueprints have, whatever makes them.
  if (spec.scope == Scope::whole && spec.pool.empty() && !spec.gpus.blueprint.empty())
    implied.emplace_back(fuse_addon);
  for (const std::string& addon : implied) {
    if (!has(spec.addons, addon)) spec.addons.push_back(addon);
  }
  spec.identity = options.identity || has(spec.addons, fuse_addon);
  spec.legacy_lustre_port = options.legacy_lustre_port && has(spec.addons, lustre_addon);
  if (options.legacy_lustre_port && !spec.legacy_lustre_port) {
    problems.note("--enable-legacy-lustre-port has no effect without --enable-lustre-csi-driver.");
  }
}

void check_queue_limits(Problems& problems, const Options& options, Spec& spec) {
  if (!options.cpu_limit.empty()) {
    spec.cpu_limit = check_number(problems, "--cpu-limit", options.cpu_limit, {1});
  }
  spec.memory_limit = trim(options.memory_limit);
  if (!spec.memory_limit.empty() && parse_quantity(spec.memory_limit).value_or(0) < mebibyte) {
    problems.add(fmt::format("--memory-limit cannot be '{}'", options.memory_limit),
                 "Give a Kubernetes quantity with its unit, such as 448Gi.");
  }
}

Strings check_pool_arguments(Problems& problems, const Options& options, const Spec& spec) {
  Strings arguments =
      check_arguments(problems, "--custom-tpu-nodepool-arguments", options.tpu_pool_arguments);
  if (spec.device.kind != Kind::tpu && !arguments.empty()) {
    problems.note(
        "--custom-tpu-nodepool-arguments has no effect: this is not a TPU type. Pass them as "
        "--custom-nodepool-arguments.");
    arguments.clear();
  }
  append(arguments,
         check_arguments(problems, "--custom-nodepool-arguments", options.pool_arguments));
  return arguments;
}

/// Requests that work, but most likely not as the user expects.
void note_surprises(Problems& problems, const Spec& spec) {
  if (const int linked = spec.device.topology.chips();
      spec.device.kind == Kind::gpu && spec.device.needs_workload_policy && spec.makes_pools() &&
      spec.device.chips() > linked) {
    problems.note(
        fmt::format("One policy places {} GPUs, so GKE may refuse more than --num-nodes={}.",
                    linked, linked / spec.device.chips_per_vm));
  }
  if (spec.autoprovisioning && spec.autoprovisioning->most < spec.device.chips()) {
    problems.note(fmt::format("With at most {} chips, the queue admits no whole slice of {}.",
                              spec.autoprovisioning->most, spec.device.name));
  }
  if (spec.autoprovisioning && spec.capacity && spec.capacity->reservations.size() > 1) {
    problems.note(
        "Auto-provisioned nodes use one reservation, so each workload has to pass --reservation.");
  }
  if (!spec.makes_pools() && (!spec.pool_arguments.empty() ||
                              spec.maintenance_interval != Options().maintenance_interval)) {
    problems.note("The flags for node pools have no effect: xpk makes none in this cluster.");
  } else if (!spec.pool_arguments.empty()) {
    Spec plain = spec;
    plain.pool_arguments.clear();
    const auto essence = [](const gcloud::NodePool& pool) {
      return std::tuple(pool.machine_type, pool.nodes(), pool.topology, pool.spot, pool.flex_start,
                        pool.reservation);
    };
    if (essence(wanted_pool(spec, "")) != essence(wanted_pool(plain, ""))) {
      problems.note(
          "The custom arguments change the hardware or the capacity of the pools. The queue and "
          "the records still follow xpk's own flags.");
    }
  }
}

/// What has no meaning without a cloud. It has been checked all the same.
void drop_cloud_settings(Spec& spec) {
  if (spec.pool.empty()) spec.capacity.reset();  // An added pool is known by it.
  spec.zone.clear();
  spec.autoprovisioning.reset();
  spec.pool_arguments.clear();
  spec.scales_to_zero = false;
  spec.fallback.reset();
  spec.features = {.pathways_machine_type = spec.features.pathways_machine_type};
}

/// What is left to the blueprint of a cluster that someone else's Toolkit deployment made.
void drop_toolkit_settings(Problems& problems, Spec& spec) {
  if (std::exchange(spec.identity, false)) {
    problems.note("With --adapt-from-ct, Workload Identity is left to the Toolkit's blueprint.");
  }
  if (std::exchange(spec.features.diagnostics, false)) {
    problems.note("With --adapt-from-ct, the ML diagnostics are left to the Toolkit's blueprint.");
  }
  if (!std::exchange(spec.features.pathways_machine_type, "").empty()) {
    problems.note("With --adapt-from-ct, the pool cpu-np is left to the Toolkit's blueprint.");
  }
}

void check_provisioner(Problems& problems, const ProvisionerOptions& options, Spec& spec) {
  spec.provisioning = check_provisioning(problems, options);
  if (spec.provisioning.provisioner != Provisioner::gcluster) return;
  if (spec.scope == Scope::whole && (!spec.gpus.blueprint.empty() || !options.name.empty())) {
    check_for_toolkit(problems, spec);
    return;
  }
  if (spec.scope != Scope::virtual_nodes) {
    problems.note(
        "--provisioner and --cluster-state-gcs-bucket have no effect: xpk runs no Cluster "
        "Toolkit for this cluster.");
  }
  spec.provisioning = {};
}

}  // namespace

Provisioning check_provisioning(Problems& problems, const ProvisionerOptions& options) {
  Provisioning result;
  if (!options.bucket.empty()) {
    result = {.provisioner = Provisioner::gcluster,
              .bucket = check_bucket(problems, "--cluster-state-gcs-bucket", options.bucket)};
  } else if (!options.configured_bucket.empty()) {
    result.bucket =
        check_bucket(problems, "the setting cluster-state-gcs-bucket", options.configured_bucket);
  }
  if (options.name == "gcluster") result.provisioner = Provisioner::gcluster;
  if (options.name != "gcloud") return result;
  if (!options.bucket.empty()) {
    problems.add("--provisioner=gcloud contradicts --cluster-state-gcs-bucket",
                 "Only gcluster keeps a state. Pass one of them.");
  }
  return {.provisioner = Provisioner::gcloud};
}

bool Spec::wants_compact_pool() const {
  const bool is_spot = capacity && capacity->kind == access::Capacity::Kind::spot;
  return !is_flex() && (is_spot ? gpus.is_compact_on_spot : gpus.is_compact);
}

std::string Spec::pool_name(int index) const {
  return fmt::format("{}-np-{}", pool_prefix(), index);
}

access::Pool Spec::as_pool(std::int64_t count) const {
  access::Pool result{.name = pool.empty() ? device.device_type : pool,
                      .is_added = !pool.empty(),
                      .device = device,
                      .vms = count,
                      .capacity = capacity,
                      .autoprovisioning = autoprovisioning,
                      .scales_to_zero = scales_to_zero,
                      .zone = zone,
                      .slicing = slicing};
  if (device.kind == Kind::gpu) result.device.vms_per_slice = 1;
  return result;
}

Spec removal_of(const access::Pool& pool, const std::string& cluster, Scope scope) {
  return {.name = cluster,
          .scope = scope,
          .pool = pool.name,
          .zone = pool.zone,
          .is_leaving = true,
          .device = pool.device,
          .slices = 0,
          .slicing = pool.slicing,
          .capacity = pool.capacity,
          .checks_reservations = false,
          .autoprovisioning = pool.autoprovisioning};
}

Spec make_spec(Problems& problems, const std::string& name, const Options& options,
               const Environment& environment) {
  Spec spec{
      .name = name,
      .scope = options.scope,
      .zone = options.zone,
      .device = hardware::check_device(problems, options.device).value_or(hardware::Device()),
      .slices = check_slices(problems, options),
      .capacity = access::check_capacity(problems, options.capacity),
      .checks_reservations = !options.skip_reservation_check &&
                             lower(environment.get("RESERVATIONS_VALIDATION_ENABLED")) != "false",
      .maintenance_interval = options.maintenance_interval,
      .ignores_pool_errors = options.ignore_pool_errors,
      .gke_version = options.gke_version,
      .privacy = check_privacy(problems, options.privacy),
      .cluster_arguments =
          check_arguments(problems, "--custom-cluster-arguments", options.cluster_arguments),
      .manifests_folder = options.manifests_dir,
      .project_number = options.project_number,
  };
  spec.gpus = hardware::GpuFamily::of(spec.device);
  spec.slices = hardware::check_node_count(problems, spec.device, spec.slices, options.num_nodes,
                                           /*default_nodes=*/2);
  spec.counts_nodes = spec.device.kind == Kind::gpu && !options.num_nodes && !spec.makes_pools() &&
                      !options.autoprovisioning;
  spec.keeps = {.size = spec.device.kind == Kind::gpu ? !options.num_nodes && spec.slices > 0
                                                      : !options.num_slices && !options.num_cubes,
                .least_chips = !options.least_chips,
                .most_chips = !options.most_chips};
  spec.features = check_features(problems, options.features, name, spec.device);
  if (!spec.capacity && spec.scope == Scope::whole && (spec.slices > 0 || options.adds_a_pool)) {
    problems.add("no kind of capacity is named",
                 "Pass --on-demand, --spot, --flex or --reservation=NAME. "
                 "`gcloud compute reservations list` shows your reservations.");
  }
  if (spec.capacity && spec.scope == Scope::whole &&
      has(spec.gpus.not_sold, access::flag_name(spec.capacity->kind))) {
    Strings sold = {"--spot", "--flex", "--reservation"};
    std::erase_if(sold, [&](const std::string& flag) { return has(spec.gpus.not_sold, flag); });
    problems.add(fmt::format("Google does not sell {} as {}", spec.device.name,
                             access::flag_name(spec.capacity->kind)),
                 fmt::format("Pass {}.", join(sold, " or ")));
  }
  check_gke_version(problems, spec.gke_version);
  spec.slicing = check_slicing(problems, options, spec);
  spec.autoprovisioning = check_autoprovisioning(problems, options, spec);
  spec.pool_arguments = check_pool_arguments(problems, options, spec);
  options.adds_a_pool ? name_pool(problems, spec) : check_default_pool(problems, options, spec);
  check_size(problems, spec);
  check_drivers(problems, options, spec);
  check_queue_limits(problems, options, spec);
  check_provisioner(problems, options.provisioner, spec);
  check_scaling(problems, options, spec);
  check_scaling_is_possible(problems, spec);
  spec.fallback = check_fallback(problems, options.fallback, spec);
  if (!spec.manifests_folder.empty()) check_manifests_folder(problems, spec);
  if (spec.scope == Scope::toolkit) drop_toolkit_settings(problems, spec);
  if (spec.scope == Scope::virtual_nodes) drop_cloud_settings(spec);
  note_surprises(problems, spec);
  return spec;
}

}  // namespace xpk::cluster
