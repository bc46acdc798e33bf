#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "xpk/access/capacity.hpp"
#include "xpk/gcloud/cluster.hpp"
#include "xpk/hardware/device.hpp"

namespace xpk::access {

/// How a pool lets workloads use its slices. A Kueue Topology of a fixed name marks each way.
enum class Slicing : std::uint8_t {
  none,
  sub,    ///< A workload may take a part of a slice.
  super,  ///< A workload may join several cubes into one slice.
};

/// Empty for `Slicing::none`. `added_pool` is empty for the cluster's own hardware.
std::string topology_name(Slicing slicing, const std::string& added_pool = {});

/// The node label whose value names the sub-slice of that shape which holds the node.
std::string sub_slice_label(const hardware::Topology& shape);

/// What `cluster stop` has taken from a pool.
struct Stop {
  std::int64_t chips_left = 0;  ///< More than 0 once `cluster start` has brought some back.
  std::map<std::string, int>
      sizes{};  ///< The nodes in each zone of the node pools that are still empty.
};

/// Slices of one type and one kind of capacity, which have a flavor of their own. A cluster has one
/// pool from `cluster create`, which is called by its device type, and those from `pool add`.
struct Pool {
  std::string name;
  bool is_added = false;
  hardware::Device device{};  ///< As the catalog has it. With auto-provisioning, one of the family.
  std::int64_t vms = 0;
  std::optional<Capacity> capacity{};
  std::optional<gcloud::ChipRange> autoprovisioning{};
  std::optional<std::int64_t> cpu_limit{};  ///< Only for a CPU type.
  bool scales_to_zero = false;
  std::optional<Stop> stop{};

  // The records have the rest only of an added pool.
  std::string zone{};
  Slicing slicing = Slicing::none;
  bool has_topology_labels = false;      ///< Whether Kueue can place GPU workloads by them.
  bool has_queued_provisioning = false;  ///< Whether Kueue has to ask GKE for a job's nodes.

  /// The name of an added pool, such as v6e-16-spot.
  static std::string name_for(const hardware::Device& device, Capacity::Kind kind);
  /// What a dry run takes the pool of that name or device type to be. Nothing if it is neither.
  static std::optional<Pool> assumed(const std::string& name);

  /// The record of an added pool. Nothing if this release cannot read it.
  static std::optional<Pool> parse(const std::string& name, const Json& record);
  Json record() const;

  /// The most that it can have. For a CPU type, these are vCPUs.
  std::int64_t chips() const {
    return autoprovisioning ? autoprovisioning->most : vms * device.chips_per_vm;
  }
  /// Those that it has not given up in a stop.
  std::int64_t usable_chips() const { return stop ? std::min(stop->chips_left, chips()) : chips(); }
  /// Whether GKE brings its nodes only for a job.
  bool comes_on_demand() const {
    return autoprovisioning || scales_to_zero ||
           (capacity && capacity->kind == Capacity::Kind::flex_start);
  }
  /// What that many chips come to as Kueue's quota.
  std::int64_t quota_for(std::int64_t count) const {
    return device.kind == hardware::Kind::cpu ? count / device.chips_per_vm * device.usable_per_vm()
                                              : count;
  }
  /// That of all its queues together.
  std::int64_t quota() const {
    return std::min(quota_for(usable_chips()), cpu_limit.value_or(INT64_MAX));
  }
  /// The reverse of `quota_for`, for what jobs hold.
  std::int64_t chips_for(std::int64_t quota) const {
    return (quota * device.chips_per_vm + device.usable_per_vm() - 1) / device.usable_per_vm();
  }
  std::string added_name() const { return is_added ? name : ""; }

  /// Whether it has slices of that type, or makes them on demand.
  bool has(const hardware::Device& wanted) const;
};

/// "on-demand", "spot", "flex" or "reserved".
std::string_view short_name(Capacity::Kind kind);

/// The pool that a name or a device type means. Throws Error if there is none, or several.
const Pool& find_pool(std::span<const Pool> pools, const std::string& name,
                      const std::string& cluster);

/// The pools that suit a job of that many VMs, the preferred one first. Kueue may send it to any of
/// them. Throws Error if several have the hardware, and none has the `capacity`.
std::vector<Pool> pools_for(std::vector<Pool> pools, const hardware::Device& job, std::int64_t vms,
                            const std::optional<Capacity>& capacity);

}  // namespace xpk::access
