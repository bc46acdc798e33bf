#pragma once

#include "xpk/backend/context/context.hpp"
#include "xpk/cluster/kubernetes/contents.hpp"

namespace xpk::backend {

/// kind names a cluster's context by this and the cluster's name.
inline constexpr auto kind_prefix = "kind-";
inline constexpr auto default_kind_cluster = "kind";

/// The node image for a version such as 1.34.0. Empty for an empty version, which leaves it to
/// kind.
std::string check_kind_version(Problems& problems, std::string_view version);

/// A cluster that kind runs in containers on this machine. It counts as one CPU slice of a device
/// called `kind`, and gets JobSet, Kueue and a queue for its CPUs and memory.
class Kind final : public Context {
 public:
  /// `kind create` gives a `node_image`, which may be empty. Without one, `provision` only adapts.
  explicit Kind(const std::string& name, std::optional<std::string> node_image = {})
      : Context(name, kind_prefix + name), node_image_(std::move(node_image)) {}

  /// Its size is an example, until `provision` has read the node's.
  cluster::Spec spec(const Path& manifests_folder, double cpus = 4, double mebibytes = 8192) const;
  flow::Provisioned provision(Run& run, const cluster::Spec& asked) override;
  plan::Plan plan_removal(Run& run) override;
  std::vector<gcloud::Cluster> list(Run& run) override;

 private:
  cluster::Contents observe_contents(plan::Executor& executor, const access::Link& link,
                                     cluster::Spec& sized) const;

  std::optional<std::string> node_image_;
};

}  // namespace xpk::backend
