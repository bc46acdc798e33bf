#pragma once

#include "xpk/access/connector.hpp"
#include "xpk/cluster/toolkit/blueprint.hpp"

/// Making and destroying a cluster with Cluster Toolkit's gcluster, which runs Terraform.
namespace xpk::cluster {

/// Refuses what the blueprints cannot do.
void check_for_toolkit(Problems& problems, const Spec& spec);

/// Whether xpk or upstream had the Toolkit make the cluster.
bool is_from_toolkit(const gcloud::Cluster& cluster, const Deployment& deployment);

/// Whether its labels do not say, but it has a pool such as a blueprint makes. Its records then do.
bool may_be_from_toolkit(const gcloud::Cluster& cluster);
bool records_name_toolkit(plan::Executor& executor, const access::Link& link);

/// Throws Error unless the spec's reservation has room for the nodes that Terraform will add.
void check_room_for_toolkit(const Spec& spec, const Cloud& cloud);

/// What an earlier run left of a deployment.
struct ToolkitState {
  Deployment deployment;
  std::string bucket{};
  Json blueprint{};  ///< Null if there is none. The bucket's counts before the local one.
  bool is_in_bucket = false;
  bool has_terraform_folder = false;

  /// Throws Error if the bucket does not exist.
  static ToolkitState observe(plan::Executor& executor, const gcloud::Place& place,
                              const std::string& cluster, const std::string& bucket);

  /// Whether Terraform can tell what it made.
  bool is_complete() const;
  /// The error for a state that is not. `remedy` is a last resort, in a sentence.
  Error lost(std::string_view remedy) const;
};

/// Empty if the cluster and its blueprint are as the spec wants them. `contents` has the tenants of
/// a cluster that exists. Throws Error if its state is lost, or if the Toolkit did not make it.
plan::Plan plan_deployment(const Spec& spec, const Cloud& cloud, const Contents& contents,
                           const ToolkitState& state, const std::string& today);

plan::Plan plan_destruction(const ToolkitState& state, const std::string& project,
                            std::string loss);

}  // namespace xpk::cluster
