#pragma once

#include <set>

#include "xpk/cluster/kubernetes/contents.hpp"

namespace xpk::backend::local {

struct Nodes {
  std::set<std::string> names{};
  std::vector<gcloud::NodePool> pools{};  ///< Read off their labels.
};

Nodes observe_nodes(plan::Executor& executor, const kube::Context& context);

/// What a running local cluster holds.
struct Inventory {
  std::set<std::string> node_names{};
  cluster::PoolChanges pools{};
  cluster::Contents contents{};
  bool runs_pods = false;  ///< If so, the node agent stops those of a node that is deleted.

  /// Those of a new cluster.
  static Inventory assumed(const cluster::Spec& spec);
  /// A spec that names no size gets that of the cluster.
  static Inventory observe(plan::Executor& executor, const kube::Context& context,
                           cluster::Spec& spec);
};

/// The nodes, records and queues of the spec, by the same rules as on GKE.
plan::Plan plan_contents(const cluster::Spec& spec, const Inventory& inventory,
                         const kube::Context& context);

}  // namespace xpk::backend::local
