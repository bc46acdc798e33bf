#include "xpk/cluster/spec.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/base/version.hpp"
#include "xpk/cluster/arguments.hpp"
#include "xpk/cluster/controllers.hpp"
#include "xpk/cluster/pools.hpp"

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
  const bool is_local = spec.scope == Scope::local;
  const int most = is_local ? limits::local_nodes : limits::nodes;
  if (spec.vms() + spec.default_nodes > most) {
    const int fitting = std::max(most - spec.default_nodes, 0) / spec.device.vms_per_slice;
    problems.add(fmt::format("{} of {} and the default pool are {} nodes, over {} limit of {}",
                             count_of(spec.slices, "slice"), spec.device.name,
                             spec.vms() + spec.default_nodes,
                             is_local ? "a local cluster's" : "GKE's", most),
                 fmt::format("Pass --num-slices={} or fewer.", fitting));
  }
  if (!spec.makes_pools() || spec.slices == 0 || spec.name.size() > limits::name_length) return;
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
  if (spec.scope != Scope::local && (!spec.capacity || spec.capacity->reservations.empty())) {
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

void check_drivers(Problems& problems, const Options& options, Spec& spec) {
  for (std::size_t index = 0; index < drivers.size(); ++index) {
    if (options.drivers_wanted.at(index)) spec.addons.emplace_back(drivers.at(index).addon);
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
    problems.note("--custom-tpu-nodepool-arguments has no effect: this is not a TPU type.");
    arguments.clear();
  }
  append(arguments,
         check_arguments(problems, "--custom-nodepool-arguments", options.pool_arguments));
  return arguments;
}

/// Requests that work, but most likely not as the user expects.
void note_surprises(Problems& problems, const Spec& spec) {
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
  spec.capacity.reset();
  spec.autoprovisioning.reset();
  spec.pool_arguments.clear();
}

}  // namespace

std::string Spec::pool_name(int index) const { return fmt::format("{}-np-{}", name, index); }

Spec make_spec(Problems& problems, const std::string& name, const Options& options,
               const Environment& environment) {
  Spec spec{
      .name = name,
      .scope = options.scope,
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
  };
  if (spec.device.kind == Kind::gpu) {
    problems.add(fmt::format("{} is a GPU type", spec.device.name),
                 "xpk makes TPU and CPU clusters.");
  } else if (options.num_nodes) {
    problems.note("--num-nodes has no effect: it is for GPUs. --num-slices sets the size.");
  }
  if (!spec.capacity && spec.scope == Scope::whole && spec.slices > 0) {
    problems.add("no kind of capacity is named",
                 "Pass --on-demand, --spot, --flex or --reservation=NAME. "
                 "`gcloud compute reservations list` shows your reservations.");
  }
  if (!spec.gke_version.empty() &&
      (!Version::parse(spec.gke_version) || spec.gke_version[0] == 'v')) {
    problems.add(fmt::format("--gke-version cannot be '{}'", spec.gke_version),
                 "Give a version, such as 1.33.5-gke.1200000, or 1.33 for its newest patch.");
  }
  spec.slicing = check_slicing(problems, options, spec);
  spec.autoprovisioning = check_autoprovisioning(problems, options, spec);
  spec.pool_arguments = check_pool_arguments(problems, options, spec);
  check_default_pool(problems, options, spec);
  check_size(problems, spec);
  check_drivers(problems, options, spec);
  check_queue_limits(problems, options, spec);
  if (!spec.manifests_folder.empty()) check_manifests_folder(problems, spec.manifests_folder);
  if (spec.scope == Scope::toolkit && spec.identity) {
    problems.note("With --adapt-from-ct, Workload Identity is left to the Toolkit's blueprint.");
    spec.identity = false;
  }
  if (spec.scope == Scope::local) drop_cloud_settings(spec);
  note_surprises(problems, spec);
  return spec;
}

}  // namespace xpk::cluster
