#pragma once

#include <optional>

#include "xpk/cluster/gke/reservations.hpp"
#include "xpk/cluster/gke/vpc.hpp"
#include "xpk/cluster/kubernetes/contents.hpp"
#include "xpk/supply/market.hpp"

namespace xpk::cluster {

/// What Google Cloud holds that bears on a spec. Each part is read only if it matters.
struct Cloud {
  gcloud::Place place;
  std::optional<gcloud::Cluster> cluster{};
  bool cluster_is_new = false;         ///< Whether this command made it.
  bool was_moving = false;             ///< For `compare_pools`.
  std::set<std::string> busy_pools{};  ///< The same.
  Strings namesakes{};                 ///< Where the project has clusters of the same name.

  std::optional<gcloud::ServerConfig> versions{};
  std::optional<supply::Market> market{};  ///< Read before the first slices are bought.
  bool has_policy = false;
  std::optional<Stock> stock{};
  std::string caller_address{};
  std::optional<gcloud::MachineSize> machine{};
  Vpc vpc{};

  std::string project_number = "<PROJECT_NUMBER>";
  Json project_policy{};
  Json checkpoint_bucket_policy{};
  std::string tensorboard_id{};  ///< Empty if there is no instance of the spec's name.

  /// What a dry run assumes: what is to be made is absent, and a cluster to be adapted is bare.
  static Cloud assumed(const Spec& spec, const gcloud::Place& place);

  /// The one that the path is in. An empty one if it has not been read.
  gcloud::Reservation reservation(const access::ReservationPath& path) const;

  /// Whether the cluster is absent, or has failed and has no pool but the default one.
  bool needs_control_plane() const;
  /// The changes to the pools of the cluster as it is or, if it must be made, as it will be.
  PoolChanges compare(const Spec& spec) const;

  /// Whether the spec is for a new cluster or a new pool, with VMs that are not reserved.
  bool buys_first_slices(const Spec& spec) const;

  /// Takes in what only Kubernetes shows: which pools are busy, a move that was begun, and pools
  /// that GKE calls running with an error but that are short of nodes and idle, which count as in
  /// ERROR. Returns whether that changes anything.
  bool learn_from(const Contents& contents, const Spec& spec);
};

/// Finds the cluster of a cloud that has its place. If it `expects_none`, what a new one
/// needs is read at the same time. Throws Error if one to be adapted is absent.
void observe_cluster(plan::Executor& executor, const Spec& spec, Cloud& cloud,
                     bool expects_none = false);
/// Waits until that cluster and xpk's pools have been made or deleted, and finds it again.
void await_cluster(plan::Executor& executor, const Spec& spec, Cloud& cloud);

/// Reads, side by side, the rest of a cloud that has its place and cluster. `address_url` is for
/// `get_caller_address`.
Cloud observe_cloud(plan::Executor& executor, const Spec& spec, Cloud cloud,
                    const std::string& address_url);

}  // namespace xpk::cluster
