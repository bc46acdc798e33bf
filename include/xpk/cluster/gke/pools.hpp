#pragma once

#include <optional>
#include <set>
#include <span>

#include "xpk/cluster/spec.hpp"

/// Node pools: what they should be like, and how those that exist differ.
namespace xpk::cluster {

/// The N of "PREFIX-np-N", where that is the name of the cluster or of an added pool. A node pool
/// of any other name is not xpk's, and is never touched.
std::optional<int> pool_index(const std::string& prefix, const std::string& pool);

/// Whether a node pool has a name that `xpk pool add` gives.
bool is_of_an_added_pool(const std::string& pool);

inline constexpr auto pool_scopes =
    "--scopes=storage-full,gke-default,https://www.googleapis.com/auth/cloud-platform";

/// The flags of `node-pools create` for one slice. `reservation` and `version` may be empty. `site`
/// are further flags of xpk's, which the user's own follow.
Strings pool_flags(const Spec& spec, const std::string& zone, const std::string& reservation,
                   const std::string& version, const Strings& site = {});

/// A pool as those flags make it, the user's own among them. It has no name.
gcloud::NodePool wanted_pool(const Spec& spec, const std::string& zone);

/// Whether its machines and its shape are those that the spec asks for.
bool has_hardware_of(const gcloud::NodePool& pool, const Spec& spec);

/// The custom arguments that the pools which stay may or may not follow: xpk cannot tell. Throws
/// Error for one that a pool is known not to follow.
Strings check_arguments_against(const Spec& spec, std::span<const gcloud::NodePool> staying);

struct PoolChanges {
  struct Removal {
    gcloud::NodePool pool;
    std::string reason;  ///< A clause: "it is in ERROR".
  };

  std::vector<gcloud::NodePool> kept{};
  std::vector<gcloud::NodePool> resized{};  ///< Right but for the number of their nodes.
  std::vector<Removal> removed{};
  Strings added{};
  Strings on_other_reservations{};  ///< Those that stay, though the spec does not name theirs.
  bool is_moving = false;           ///< Whether pools go so as to move to other reservations.

  bool empty() const { return resized.empty() && removed.empty() && added.empty(); }
  /// The kept and the resized ones.
  std::vector<gcloud::NodePool> staying() const;
  /// The VMs that workloads can use throughout: any number of GPU nodes, but only whole slices.
  std::int64_t usable_vms(const Spec& spec) const;
  /// The pools that lose nodes, may lack some, or may have them made anew.
  Strings at_risk(const Spec& spec) const;
};

/// `was_moving` says that an earlier run began a move to the spec's reservations. The `busy` pools
/// are the last to go in a shrink. Throws Error if xpk's pools are in another zone.
PoolChanges compare_pools(const Spec& spec, const gcloud::Place& place,
                          std::span<const gcloud::NodePool> pools, bool was_moving = false,
                          const std::set<std::string>& busy = {});

}  // namespace xpk::cluster
