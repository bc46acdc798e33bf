#pragma once

#include <optional>
#include <span>

#include "xpk/cluster/spec.hpp"

/// Node pools: what they should be like, and how those that exist differ.
namespace xpk::cluster {

/// The N of "CLUSTER-np-N". A pool of any other name is not xpk's, and is never touched.
std::optional<int> pool_index(const std::string& cluster, const std::string& pool);

/// The flags of `node-pools create` for one slice. `reservation` and `version` may be empty.
Strings pool_flags(const Spec& spec, const std::string& zone, const std::string& reservation,
                   const std::string& version);

/// A pool as those flags make it, the user's own among them. It has no name.
gcloud::NodePool wanted_pool(const Spec& spec, const std::string& zone);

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
  /// The pools that lose nodes, may lack some, or may have them made anew.
  Strings at_risk(const Spec& spec) const;
};

/// `was_moving` says that an earlier run began a move to the spec's reservations. Throws Error if
/// xpk's pools are in another zone.
PoolChanges compare_pools(const Spec& spec, const gcloud::Place& place,
                          std::span<const gcloud::NodePool> pools, bool was_moving = false);

}  // namespace xpk::cluster
