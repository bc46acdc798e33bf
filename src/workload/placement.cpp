#include "xpk/workload/placement.hpp"

#include <fmt/format.h>

#include "xpk/base/version.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::workload {
namespace {

using access::Capacity;
using access::Slicing;
using hardware::Device;
namespace label = kube::label;

using kube::slice_topology_annotation;

/// Works out one placement.
class Placer {
 public:
  Placer(const Spec& spec, const State& state, const std::string& cluster)
      : spec_(spec), job_(spec.device), state_(state), cluster_(cluster) {}

  Placement place() && {
    select_hardware();
    if (spec_.pathways && state_.lacks_pathways_pool) {
      throw Error(
          Fault::failure,
          fmt::format("cluster {} has no nodes in the pool {}, where Pathways runs its head",
                      cluster_, kube::pathways_pool),
          "To add it, repeat the command that made the cluster, with create-pathways in place of "
          "create.");
    }
    if (const std::string writer = state_.records.writer();
        !writer.empty() && writer != xpk_version()) {
      result_.notes.push_back(fmt::format("Cluster {} was set up by xpk {}, and this is {}.",
                                          cluster_, writer, xpk_version()));
    }
    pods_.keep_to(state_.pools);
    take_capacity(state_.records.capacity() ? state_.records.capacity() : spec_.capacity);
    for (const access::Pool& pool : state_.pools) {
      if (pool.capacity && !pool.autoprovisioning && !result_.is_interruptible)
        take_capacity(pool.capacity);
      if (pool.capacity && !pool.autoprovisioning) pods_.accept(*pool.capacity, job_.kind);
    }
    if (const auto chips = state_.records.autoprovisioned_chips(job_.accelerator)) {
      on_autoprovisioned_nodes(*chips);
      return std::move(result_);
    }
    if (spec_.capacity && !has_chosen_a_pool()) {
      result_.notes.push_back(
          fmt::format("{} has no effect: it is for auto-provisioning, and for choosing among pools "
                      "of one type.",
                      access::flag_name(spec_.capacity->kind)));
    }
    if (state_.records.resources) {
      on_recorded_nodes();
    } else {
      select_policy();
    }
    return std::move(result_);
  }

 private:
  bool has_chosen_a_pool() const {
    return std::ranges::count_if(state_.all_pools,
                                 [&](const access::Pool& pool) { return pool.has(job_); }) > 1;
  }

  void take_capacity(const std::optional<Capacity>& capacity) {
    if (capacity) pods_.accept(*capacity, job_.kind);
    result_.is_interruptible = capacity && (capacity->kind == Capacity::Kind::spot ||
                                            capacity->kind == Capacity::Kind::flex_start);
  }

  void select_hardware() {
    if (job_.kind != hardware::Kind::cpu) pods_.tolerate(job_.resource());
    job_.kind == hardware::Kind::gpu ? select_gpus() : pods_.select(job_);
  }

  void select_gpus() {
    result_.one_pool_per_slice = false;
    pods_.gpus = job_;
    pods_.gpu_setting = state_.gpus;
    if (job_.has_gpudirect) {
      // Kueue adds the accelerator's label, from the flavor.
      if (state_.gpus.networks.empty() && spec_.vms() > 1) {
        result_.notes.push_back(
            fmt::format("Cluster {} has no GKENetworkParamSets for GPUs, so the pods get only its "
                        "main network.",
                        cluster_));
      }
      return;
    }
    if (spec_.scheduler == gating_scheduler) return;
    pods_.select(job_);
    pods_.node_requirements.push_back({{"key", label::gpu_accelerator}, {"operator", "Exists"}});
    // Pools that GKE provisions, or that someone else made, have other names.
    if (const std::string pool = cluster_ + "-np-0";
        entry_at(state_.node_labels, "", label::node_pool) == pool &&
        !state_.records.autoprovisioned_chips(job_.accelerator) &&
        std::ranges::none_of(state_.pools, &access::Pool::is_added)) {
      pods_.require_pool("In", pool);
    }
  }

  void on_recorded_nodes() {
    const auto devices = state_.records.devices();
    for (const auto& [device, vms] : devices) {
      if (state_.slicing == Slicing::super && device.topology == job_.super_slice_cube &&
          device.family == job_.family) {
        require_vms(device, vms);
        on_joined_cubes();
        return;
      }
    }
    for (const auto& [device, vms] : devices) {
      if (device.device_type != job_.device_type) continue;
      require_vms(device, vms);
      require_same_shape();
      if (state_.slicing == Slicing::sub) keep_each_slice_together();
      if (state_.may_be_sub_sliced)
        result_.notes.emplace_back(
            "You may not list Kueue's topologies. If the cluster is sub-sliced, the workload needs "
            "that to get whole slices.");
      select_policy();
      return;
    }
    for (const auto& [device, vms] : devices) {
      if (state_.slicing == Slicing::sub && device.family == job_.family &&
          has(device.sub_slices, job_.topology)) {
        require_vms(device, vms);
        on_parts_of(device);
        return;
      }
    }
    throw no_such_hardware();
  }

  Error no_such_hardware() const {
    Strings present;
    for (const access::Pool& pool : state_.all_pools) {
      const std::string name =
          pool.autoprovisioning ? pool.device.accelerator + " on demand" : pool.device.name;
      if (!has(present, name)) present.push_back(name);
    }
    return {Fault::failure, fmt::format("cluster {} has no {} nodes", cluster_, job_.name),
            fmt::format("It has {}. Pass {} as --device-type, or add a pool of {}, as `xpk pool "
                        "add --help` shows.",
                        present.empty() ? "no hardware" : join(present),
                        present.size() == 1 ? "that" : "one", job_.name)};
  }

  /// The command that changes the size of the workload's pool.
  std::string_view resizer() const {
    return !state_.pools.empty() && state_.pools.front().is_added
               ? "the command that added the pool"
               : "the command that made it";
  }

  void require_vms(const Device& device, std::int64_t vms) const {
    if (spec_.vms() <= vms) return;
    const bool fits_in_part = vms >= (job_.kind == hardware::Kind::gpu ? 1 : job_.vms_per_slice);
    throw Error(
        Fault::failure,
        fmt::format("the workload needs {}, and cluster {} has {} of {}",
                    count_of(spec_.vms(), "VM"), cluster_, vms, device.device_type),
        fmt::format("{} the cluster with {}.",
                    fits_in_part ? fmt::format("Pass {}, or grow", job_.size_flag(vms)) : "Grow",
                    resizer()));
  }

  /// The records name only the core count, which several topologies can share.
  void require_same_shape() const {
    if (std::ranges::any_of(state_.pools, &access::Pool::is_added)) return;
    const std::string shape = entry_at(state_.node_labels, "", label::tpu_topology);
    const auto theirs = hardware::find_device(fmt::format("{}-{}", job_.family, shape));
    if (!theirs || theirs->device_type != job_.device_type || theirs->topology == job_.topology) {
      return;
    }
    throw Error(Fault::failure,
                fmt::format("{} has the topology {}, and the slices of cluster {} have {}",
                            job_.name, job_.topology.text(), cluster_, shape),
                fmt::format("Pass --tpu-type={}.", theirs->name));
  }

  /// Nodes that exist show their policy. Those that upstream 0.12 made have none.
  void select_policy() {
    if (!job_.needs_workload_policy) return;
    const Json& labels = state_.node_labels;
    const bool is_alike = job_.kind == hardware::Kind::gpu
                              ? !labels.is_null()
                              : entry_at(labels, "", label::tpu_topology) == job_.topology.text();
    const std::string policy =
        is_alike ? entry_at(labels, "", label::placement_policy) : job_.policy_name();
    if (!policy.empty()) pods_.node_selector[label::placement_policy] = policy;
  }

  void on_autoprovisioned_nodes(std::int64_t most_chips) {
    const std::int64_t chips = std::int64_t{spec_.slices} * job_.chips();
    if (chips > most_chips) {
      throw Error(
          Fault::failure,
          fmt::format("the workload needs {} chips, and cluster {} provisions at most {}", chips,
                      cluster_, most_chips),
          fmt::format("Ask for less, or raise the cluster's --autoprovisioning-max-chips with {}.",
                      resizer()));
    }
    const auto capacity = spec_.capacity ? spec_.capacity : state_.records.capacity();
    if (!capacity) {
      throw Error(Fault::failure,
                  fmt::format("cluster {} does not record where its nodes come from", cluster_),
                  "Pass --on-demand, --spot, --flex or --reservation.");
    }
    if (capacity->reservations.size() > 1) {
      throw Error(Fault::failure, "auto-provisioned nodes can use only one reservation",
                  "Pass one with --reservation.");
    }
    take_capacity(capacity);
    pods_.provision_from(*capacity, job_.kind);
    select_policy();
  }

  void on_parts_of(const Device& whole) {
    require_kueue("v0.13.0", "sub-slicing");
    result_.one_pool_per_slice = false;
    pods_.node_selector[label::tpu_topology] = whole.topology.text();
    pods_.pod_annotations[slice_topology_annotation] = job_.topology.text();
    keep_each_slice_together();
  }

  /// On a sub-sliced cluster Kueue picks the nodes, of whole slices too. It has to know that each
  /// slice's pods need one block of its shape, and that the blocks may lie apart.
  void keep_each_slice_together() {
    pods_.pod_annotations["kueue.x-k8s.io/podset-slice-required-topology"] =
        access::sub_slice_label(job_.topology);
    pods_.pod_annotations["kueue.x-k8s.io/podset-slice-size"] = std::to_string(job_.vms_per_slice);
    // This is implied, but without it Kueue before v0.17.1 never lets the pods go.
    pods_.pod_annotations["kueue.x-k8s.io/podset-unconstrained-topology"] = "true";
  }

  void on_joined_cubes() {
    require_kueue("v0.15.2", "super-slicing");
    constexpr std::size_t longest_name = 28;
    if (spec_.name.size() > longest_name) {
      throw Error(Fault::failure,
                  fmt::format("the name {} is too long for a super-slicing cluster", spec_.name),
                  fmt::format("Shorten --workload to {} characters.", longest_name));
    }
    result_.one_pool_per_slice = false;
    pods_.node_selector.erase(label::tpu_topology);
    pods_.pod_annotations = {{slice_topology_annotation, job_.topology.text()}};
  }

  void require_kueue(std::string_view least, std::string_view feature) {
    const std::string need = fmt::format("{} needs Kueue {} or newer", feature, least);
    if (is_older(state_.kueue_version, least)) {
      throw Error(Fault::failure,
                  fmt::format("{}, and cluster {} has {}", need, cluster_, state_.kueue_version),
                  "`xpk doctor` prints the command that upgrades it.");
    }
    if (!Version::parse(state_.kueue_version)) {
      result_.notes.push_back(fmt::format("Kueue's version is unknown, and {}.", need));
    }
  }

  const Spec& spec_;
  const Device& job_;
  const State& state_;
  const std::string& cluster_;
  Placement result_;
  pod::Placement& pods_ = result_.pods;
};

}  // namespace

Placement place(const Spec& spec, const State& state, const std::string& cluster) {
  return Placer(spec, state, cluster).place();
}

}  // namespace xpk::workload
