#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/cluster/kubernetes/contents.hpp"

/// Clusters that kind runs in containers on this machine. Unlike a rehearsal, they run pods.
namespace xpk::local {

/// kind names a cluster's context by this and the cluster's name.
inline constexpr auto kind_prefix = "kind-";
inline constexpr auto default_kind_cluster = "kind";

plan::Step list_kind_clusters();
Strings kind_clusters_in(const plan::Outcome& reply);

/// The node image for a version such as 1.34.0. Empty for an empty version, which leaves it to
/// kind.
std::string check_kind_version(Problems& problems, std::string_view version);

plan::Step create_kind_cluster(const std::string& name, const std::string& node_image);
/// Writes the context of a cluster that exists to the kubeconfig.
plan::Step export_kind_context(const std::string& name);
plan::Step delete_kind_cluster(const std::string& name, std::string loss);

/// What a kind cluster holds. It counts as one CPU slice of a device called `kind`.
struct KindState {
  cluster::Spec spec;
  cluster::Contents contents;

  /// Those of a new cluster, whose size is not known yet.
  static KindState assumed(const std::string& name, const Path& manifests_folder);
  static KindState observe(plan::Executor& executor, const access::Link& link,
                           const Path& manifests_folder);

  /// JobSet, Kueue, the priority classes, the Storage CRD, and a queue for its CPUs and memory.
  plan::Plan plan(const kube::Context& context) const;
};

}  // namespace xpk::local
