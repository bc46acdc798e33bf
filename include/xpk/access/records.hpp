#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "xpk/access/capacity.hpp"
#include "xpk/access/pools.hpp"
#include "xpk/base/json.hpp"
#include "xpk/gcloud/tensorboard.hpp"
#include "xpk/hardware/device.hpp"
#include "xpk/kube/kubectl.hpp"

namespace xpk::access {

// Keys that are in the metadata ConfigMap for the length of some work, so that a run which is cut
// short is finished by the next.
inline constexpr auto lustre_mark = "nodes_await_lustre";
inline constexpr auto moving_mark = "pools_move_to";
inline constexpr auto filestore_mark_prefix = "creating_filestore_";

/// The ConfigMaps in which a cluster records its hardware. Upstream reads and writes the first two,
/// so their names and keys are fixed. A third has the added pools, and no other tool touches it.
/// docs/clusters.md has the format.
struct Records {
  using Data = std::map<std::string, std::string>;

  std::optional<Data> resources{};
  Data metadata{};
  std::vector<Pool> added{};

  /// The two ConfigMaps that every cluster has, and all three.
  static std::vector<Json> identities(const std::string& cluster);
  static std::vector<Json> all_identities(const std::string& cluster);
  static plan::Step read(const kube::Context& context, const std::string& cluster);

  /// Throws Error if a pool's record cannot be read.
  static Records among(std::span<const Json> objects, const std::string& cluster);

  /// The ConfigMaps to write.
  std::vector<Json> objects(const std::string& cluster) const;
  Json pools_object(const std::string& cluster) const;

  /// The cluster's own comes first.
  std::vector<Pool> pools() const;

  /// The records as they would be if that added pool were the cluster's own hardware. An empty name
  /// gives them as they are.
  Records of(const std::string& added_pool) const;

  /// The recorded device types, each with its number of VMs.
  std::vector<std::pair<hardware::Device, std::int64_t>> devices() const;
  void set_devices(const hardware::Device& device, std::int64_t vms);
  /// Those with which `cluster adapt` leaves the hardware as it is recorded. Empty if none is.
  std::string hardware_flags() const;

  /// The most chips of this accelerator that GKE may provision, if it provisions them on demand.
  std::optional<std::int64_t> autoprovisioned_chips(const std::string& accelerator) const;
  void set_autoprovisioned(const std::string& accelerator, std::int64_t least_chips,
                           std::int64_t most_chips);

  std::optional<Capacity> capacity() const;
  /// Without a capacity, one that is already recorded stands.
  void set_capacity(const std::optional<Capacity>& capacity);
  void set_cpu_limit(std::optional<std::int64_t> limit);
  bool scales_to_zero() const;
  void set_scales_to_zero(bool scales);

  /// These are for the added pool of that name or, with none, for the cluster's own. Throws Error
  /// if the record cannot be read.
  std::optional<Stop> stop_of(const std::string& added_pool) const;
  void set_stop(const std::string& added_pool, const std::optional<Stop>& stop);

  std::optional<gcloud::Tensorboard> tensorboard() const;
  void set_tensorboard(const gcloud::Tensorboard& board);

  /// Whether they say that Cluster Toolkit made the cluster.
  bool names_toolkit() const;
  void name_toolkit();

  /// The version of the tool that wrote the records, if it said.
  std::string writer() const;
  void set_writer(std::string_view version);
};

}  // namespace xpk::access
