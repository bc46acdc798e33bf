#pragma once

#include "xpk/cluster/gke/cloud.hpp"

/// The GKE cluster itself, apart from its node pools and from what runs in it.
namespace xpk::cluster {

/// Creates the cluster, after deleting one that failed. The last step prints the new cluster.
/// Throws Error if GKE does not offer the version.
plan::Plan plan_control_plane(const Spec& spec, const Cloud& cloud);

/// The cluster that `plan_control_plane` makes.
gcloud::Cluster expected_cluster(const Spec& spec, const Cloud& cloud);

/// Adds the caller's address to a private cluster that cannot be read without it. Often empty.
plan::Plan plan_entry(const Cloud& cloud);

/// Switches on what the spec wants and the cluster lacks, and switches nothing off. GKE takes one
/// update at a time, so each step follows the last. Throws Error for what cannot be changed.
plan::StepIds add_settings(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                           plan::StepIds after);

/// Whether `add_settings` switches Lustre on, which nodes that exist do not pick up.
bool switches_lustre_on(const Spec& spec, const gcloud::Cluster& cluster);

/// Takes `search_label` away, so that no failover gives the cluster's slices up any more.
void add_end_of_search(plan::Plan& plan, const Spec& spec, const Cloud& cloud, plan::StepIds after);

}  // namespace xpk::cluster
