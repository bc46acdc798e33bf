#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "xpk/access/capacity.hpp"
#include "xpk/base/json.hpp"
#include "xpk/gcloud/tensorboard.hpp"
#include "xpk/hardware/device.hpp"

namespace xpk::access {

// Keys that are in the metadata ConfigMap for the length of some work, so that a run which is cut
// short is finished by the next.
inline constexpr auto lustre_mark = "nodes_await_lustre";
inline constexpr auto moving_mark = "pools_move_to";
inline constexpr auto filestore_mark_prefix = "creating_filestore_";

/// The two ConfigMaps in which a cluster records its hardware. Upstream reads and writes the same
/// ones, so their names and keys are fixed. docs/clusters.md has the format.
struct Records {
  using Data = std::map<std::string, std::string>;

  std::optional<Data> resources{};
  Data metadata{};

  /// The ConfigMaps to read.
  static std::vector<Json> identities(const std::string& cluster);
  static Records among(std::span<const Json> objects, const std::string& cluster);
  /// The ConfigMaps to write.
  std::vector<Json> objects(const std::string& cluster) const;

  /// The recorded device types, each with its number of VMs.
  std::vector<std::pair<hardware::Device, std::int64_t>> devices() const;
  void set_devices(const hardware::Device& device, std::int64_t vms);

  /// The most chips of this accelerator that GKE may provision, if it provisions them on demand.
  std::optional<std::int64_t> autoprovisioned_chips(const std::string& accelerator) const;
  void set_autoprovisioned(const std::string& accelerator, std::int64_t least_chips,
                           std::int64_t most_chips);

  std::optional<Capacity> capacity() const;
  /// Without a capacity, one that is already recorded stands.
  void set_capacity(const std::optional<Capacity>& capacity);

  std::optional<gcloud::Tensorboard> tensorboard() const;
  void set_tensorboard(const gcloud::Tensorboard& board);

  /// Whether they say that Cluster Toolkit made the cluster.
  bool names_toolkit() const;
  void name_toolkit();

  /// The version of the tool that wrote the records, if it said.
  std::string writer() const;
  void set_writer(std::string_view version);
};

/// How a cluster lets workloads use its slices. A Kueue Topology of a fixed name marks each way.
enum class Slicing : std::uint8_t {
  none,
  sub,    ///< A workload may take a part of a slice.
  super,  ///< A workload may join several cubes into one slice.
};

/// Empty for `Slicing::none`.
std::string topology_name(Slicing slicing);
/// The node label whose value names the sub-slice of that shape which holds the node.
std::string sub_slice_label(const hardware::Topology& shape);

}  // namespace xpk::access
