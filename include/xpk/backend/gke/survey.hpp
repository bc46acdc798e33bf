#pragma once

#include "xpk/backend/gke/gke.hpp"
#include "xpk/cluster/changes.hpp"

namespace xpk::backend {

/// What is known of a cluster that is being brought to a spec, and the reads that renew it.
struct Survey {
  Run& run;
  flow::Backend& backend;
  cluster::Spec spec;  ///< The user's, with what its flags leave to the cluster filled in.
  access::Link link = backend.assumed_link();
  cluster::Cloud cloud{};
  cluster::PoolChanges pools{};
  cluster::Contents contents{};

  void observe_cloud();
  /// Connects, and reads what Kubernetes holds.
  void observe_contents();
  /// Those of a cluster as GKE makes it.
  void assume_contents();
  /// Throws Error if the cluster has failed or is gone.
  void read_cluster_again();
  void read_contents(const kube::Context& context);
  /// Reads the contents again, and takes in what they show of the pools.
  void renew();

  bool uses_toolkit() const {
    return spec.provisioning.provisioner == cluster::Provisioner::gcluster;
  }
  /// Reads all that Cluster Toolkit's stage depends on, and plans it.
  plan::Plan plan_deployment() const;
  cluster::Changes plan_changes() const {
    return cluster::plan_changes(spec, cloud, contents, pools, link.context);
  }
};

/// Throws Error if a zone does not sell the spec's hardware, and warns of quota that looks short.
void check_supply(Run& run, const supply::Market& market, const cluster::Spec& spec,
                  const std::string& project, std::span<const cluster::Candidate> candidates);

}  // namespace xpk::backend
