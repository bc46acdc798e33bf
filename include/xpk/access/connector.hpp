#pragma once

#include <functional>
#include <optional>

#include "xpk/gcloud/cluster.hpp"
#include "xpk/kube/kubeconfig.hpp"
#include "xpk/kube/kubectl.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::access {

/// What sets one kind of cluster apart, as far as planners and flows care. Its backend says.
struct Abilities {
  /// If not, its nodes are only objects, with no drivers, networks or cloud storage behind them.
  bool has_real_nodes = true;
  bool has_controllers = true;  ///< Whether JobSet and Kueue are Deployments in it.
  bool runs_pods = true;        ///< If not, pods are only placed, which is called a rehearsal.
  bool lends_quota = true;      ///< Whether a team can borrow what another leaves idle.
  /// The program that serves logs and exec, if no kubelet does. It keeps the logs of pods that go.
  process::Argv pod_server{};
  std::string flag{};         ///< What a command in a hint needs to reach such a cluster.
  std::string controllers{};  ///< Who does their part if they are no Deployments, for the user.
};

/// The cluster that a command is about, as the user named it.
struct Target {
  std::string cluster;
  /// Where to look for it on GKE. Without a place, `context` is used as it is.
  std::optional<gcloud::Place> place{};
  kube::Context context{};
  Abilities abilities{};
  std::string space = kube::default_namespace;  ///< Where the command's jobs are.
  std::string team{};  ///< Set if that was named as a team, which then has to exist.

  bool is_on_gke() const { return context.name.empty(); }
};

/// A cluster that has answered.
struct Link {
  std::string cluster;
  kube::Context context;
  std::optional<gcloud::ClusterRef> gke{};
  Abilities abilities{};
  std::string moved_to{};  ///< Its zone, if it was found where a failover has taken it.

  /// What a dry run assumes: a GKE cluster is regional.
  static Link assumed(const Target& target);

  /// Those with which a command in a hint reaches it.
  std::string flags() const;
};

/// Finds a working kubeconfig context for a cluster, with no gcloud call if there already is one.
///
/// The command's own first reads are the test of a context. If they cannot connect, credentials
/// are fetched and the reads run again, so they must have no other effect than to set their result.
/// A GKE cluster's context is left as the current one, which scripts rely on.
class Connector {
 public:
  using FirstReads = std::function<void(const Link&)>;

  /// Other xpk processes are kept from writing the kubeconfig by a lock in `lock_folder`.
  Connector(plan::Executor& executor, std::vector<Path> kubeconfig_files,
            std::optional<Path> lock_folder);

  Link connect(const Target& target, const FirstReads& first_reads);
  /// For a cluster that has been looked up already.
  Link connect(const gcloud::Cluster& cluster, const FirstReads& first_reads);
  /// Fetches credentials whatever the kubeconfig holds.
  Link reconnect(const gcloud::Cluster& cluster, const FirstReads& first_reads);

  /// Whether the kubeconfig names a GKE cluster so, be it gone by now.
  bool has_context(const std::string& cluster, const gcloud::Place& place) const;

  /// Keeps other xpk processes from writing the kubeconfig until the result is closed.
  [[nodiscard]] Descriptor lock_kubeconfig() const;
  kube::Kubeconfig read_kubeconfig() const { return kube::Kubeconfig::read(kubeconfig_files_); }
  void make_current(const kube::Context& context);
  bool keeps_current_context = false;  ///< If so, that does nothing.

 private:
  bool has_context(const std::string& name) const;
  /// Nothing if the context is missing or no longer works.
  std::optional<Link> try_context(const gcloud::ClusterRef& cluster, const FirstReads& first_reads);
  void fetch_credentials(const gcloud::ClusterRef& cluster, bool through_dns);

  plan::Executor& executor_;
  std::vector<Path> kubeconfig_files_;
  std::optional<Path> lock_folder_;
};

}  // namespace xpk::access
