#pragma once

#include "xpk/cluster/gke/cloud.hpp"

/// Keeps GKE from upgrading accelerator nodes at an hour of its own choosing, which ends their
/// jobs.
namespace xpk::cluster {

/// Those for a new pool of the spec.
Strings upgrade_flags(const Spec& spec, const gcloud::Cluster& cluster);

/// Does the same for the pools that stay, and for those that GKE or Cluster Toolkit makes.
plan::StepIds add_exclusions(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                             const PoolChanges& pools, plan::StepIds after);

}  // namespace xpk::cluster
