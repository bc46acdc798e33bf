#pragma once

#include "xpk/gcloud/cluster.hpp"
#include "xpk/kube/kubectl.hpp"

namespace xpk::cluster {

/// The JobSets, Kueue Workloads other running pods, CronJobs, StatefulSets and bound claims of all
/// namespaces or of one `space`, each with its state. Nothing for a cluster without Kueue, which
/// xpk did not set up and cannot vouch for.
std::optional<Strings> observe_holdings(plan::Executor& executor, const kube::Context& context,
                                        const std::string& space = {});

/// What the user loses with a cluster. Empty if it is known to hold no workloads.
std::string loss_of_cluster(const std::string& name, const std::optional<Strings>& holdings);

/// For each file system and disk behind the cluster's volumes, a sentence that it stays and is
/// billed.
Strings observe_leftovers(plan::Executor& executor, const kube::Context& context,
                          const std::string& project);

plan::Plan plan_delete(const gcloud::Cluster& cluster, const std::optional<Strings>& holdings);

}  // namespace xpk::cluster
