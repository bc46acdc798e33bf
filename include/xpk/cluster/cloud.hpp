#pragma once

#include <optional>

#include "xpk/cluster/reservations.hpp"

namespace xpk::cluster {

/// What Google Cloud holds that bears on a spec. Each part is read only if it matters.
struct Cloud {
  gcloud::Place place;
  std::optional<gcloud::Cluster> cluster{};
  bool cluster_is_new = false;  ///< Whether this command made it.

  std::optional<gcloud::ServerConfig> versions{};
  bool has_policy = false;
  std::optional<Stock> stock{};
  std::string caller_address{};
  std::optional<gcloud::MachineSize> machine{};

  /// What a dry run assumes: what is to be made is absent, and a cluster to be adapted is bare.
  static Cloud assumed(const Spec& spec, const gcloud::Place& place);

  /// Whether the cluster is absent, or failed before it had any of xpk's pools.
  bool needs_control_plane() const;
  /// The changes to the pools of the cluster as it is or, if it must be made, as it will be.
  PoolChanges compare(const Spec& spec) const;
};

/// Finds the cluster. With `waits`, first lets it and xpk's pools finish being made or deleted.
/// Throws Error if a cluster to be adapted is absent.
std::optional<gcloud::Cluster> observe_cluster(plan::Executor& executor, const Spec& spec,
                                               const gcloud::Place& place, bool waits);

/// Reads the rest, side by side. `address_url` is for `get_caller_address`.
Cloud observe_cloud(plan::Executor& executor, const Spec& spec, const gcloud::Place& place,
                    std::optional<gcloud::Cluster> cluster, const std::string& address_url);

}  // namespace xpk::cluster
