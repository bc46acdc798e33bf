#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xpk::hardware {

enum class Kind : std::uint8_t { tpu, gpu, cpu };

/// "TPU", "GPU" or "CPU".
std::string_view name_of(Kind kind);

/// Chips along each axis of a slice. Empty for hardware that has no topology.
struct Topology {
  std::vector<int> axes{};

  /// Reads "4x4x8". The text must be well formed.
  static Topology parse(std::string_view text);
  std::string text() const;
  int chips() const;

  friend auto operator<=>(const Topology&, const Topology&) = default;
};

/// One slice of hardware, under one of its names. GPUs have no slices: the catalog lists one VM,
/// and a request sets `vms_per_slice` to its number of nodes.
struct Device {
  std::string name;
  /// The name that clusters record. Topologies with the same number of cores share it.
  std::string device_type;
  std::string family;
  Kind kind = Kind::tpu;
  Topology topology{};
  int vms_per_slice = 1;
  int chips_per_vm = 1;       ///< vCPUs, for a CPU type.
  std::string accelerator{};  ///< GKE's name for it. Empty for a CPU type.
  std::string machine_type;
  int gib_per_chip =
      0;  ///< Its accelerator memory. 0 for a CPU type, and where no figure is public.

  /// Whether another topology has the same device type.
  bool shares_device_type = false;
  /// Whether a Compute Engine workload policy places its VMs, in place of a topology flag.
  bool needs_workload_policy = false;
  /// Whether GKE sets up its extra networks, when asked for the automatic profile.
  bool has_network_profile = false;
  /// Whether its GPUs talk over networks of their own. `GpuFamily` says how.
  bool has_gpudirect = false;
  std::string pathways_name{};  ///< What Pathways calls its family. Empty but for TPUs.
  /// How many containers share the chips of a VM.
  int containers_per_vm = 1;
  /// How many devices JAX sees in a chip.
  int devices_per_chip = 1;
  /// The shapes that a slice can be divided into, from the whole of it down. Often none.
  std::vector<Topology> sub_slices{};
  /// The cube of which GKE can assemble this slice on demand, if there is one.
  Topology super_slice_cube{};

  int chips() const { return vms_per_slice * chips_per_vm; }
  std::int64_t memory_gib() const { return std::int64_t{gib_per_chip} * chips(); }
  /// What jobs can have of one VM's chips. Of its CPUs, GKE's own services need a few.
  int usable_per_vm() const {
    return kind == Kind::cpu && !machine_type.empty() ? std::max(1, chips_per_vm * 95 / 100)
                                                      : chips_per_vm;
  }
  bool is_multi_host() const { return vms_per_slice > 1; }
  /// The Kubernetes resource that counts its chips.
  std::string resource() const;
  /// "chip", "GPU" or "vCPU".
  std::string_view chip_noun() const;
  /// The node label whose value is `accelerator`.
  std::string accelerator_label() const;
  /// "2 slices of v5p-8" or, for GPUs, "4 nodes of l4-1".
  std::string amount(std::int64_t vms) const;
  /// The flag that asks for as much as fits in `vms`: "--num-slices=2" or "--num-nodes=4".
  std::string size_flag(std::int64_t vms) const;
  /// The workload policy that places slices of this type. Clusters and workloads both name it.
  std::string policy_name(bool super_slicing = false) const;
};

}  // namespace xpk::hardware
