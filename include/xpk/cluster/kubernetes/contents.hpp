#pragma once

#include <map>
#include <set>

#include "xpk/access/controllers.hpp"
#include "xpk/cluster/gke/pools.hpp"
#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::cluster {

/// A Kueue Workload that has not finished.
struct Claim {
  std::string name;
  std::vector<queueing::Charge> charges{};  ///< None unless it holds quota.
  std::string cluster_queue{};
};

/// What Kubernetes holds that bears on a spec.
struct Contents {
  /// Those that exist of the objects that xpk looks after, and all of Kueue's queues and flavors.
  std::vector<Json> objects{};
  access::KueueApi kueue{};
  std::int64_t nodes = 0;
  Json default_node_room{};   ///< What a node of the default pool can give to pods. May be null.
  Json hardware_node_room{};  ///< The same for a node of the spec's type. Read only for Ray.

  /// Who runs in each node pool. Read only if a pool is at risk.
  std::map<std::string, std::set<std::string>> tenants{};
  /// Read then too, and for a cluster whose pools xpk does not make.
  std::vector<Node> node_list{};
  /// Read only if Kueue or a flavor is to be replaced, or the quota may fall.
  std::vector<Claim> claims{};

  /// What a dry run assumes: a cluster as GKE makes it.
  static Contents assumed(const Spec& spec);

  /// The live object with the kind and name of `wanted`, or null.
  const Json& find(const Json& wanted) const;
  std::vector<Json> all(std::string_view kind) const;
  /// Empty if it is not set.
  std::string mark(const Spec& spec, const char* key) const;
};

Contents observe_contents(plan::Executor& executor, const kube::Context& context, const Spec& spec,
                          const PoolChanges& pools);

}  // namespace xpk::cluster
