#pragma once

#include <map>
#include <set>

#include "xpk/access/controllers.hpp"
#include "xpk/access/records.hpp"
#include "xpk/cluster/gke/pools.hpp"
#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::cluster {

/// A Kueue Workload that has not finished.
struct Claim {
  std::string name;
  std::vector<queueing::Charge> charges{};  ///< None unless it holds quota.
  std::string cluster_queue{};
  Strings permits{};               ///< The added pools that it may go to.
  Json identity{};                 ///< Its kind and name.
  bool awaits_requeueing = false;  ///< Whether it has the label `requeue`.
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
  /// The records, as they are for the spec's pool.
  access::Records records(const Spec& spec) const {
    return access::Records::among(objects, spec.name).of(spec.pool);
  }
  /// Empty if it is not set.
  std::string mark(const Spec& spec, const std::string& key) const;
  /// How many of `node_list` have the spec's machines, and are in no added pool.
  std::int64_t own_nodes(const Spec& spec) const;
  /// Takes in objects that earlier steps are to apply.
  void overlay(std::span<const Json> planned);
};

/// `access::moving_mark`, of which each pool has its own.
std::string moving_mark_of(const Spec& spec);

/// Adds all of Kueue's queues and flavors, and what they name. `contents.kueue` must be known.
void observe_queues(plan::Executor& executor, const kube::Context& context, Contents& contents);

void observe_claims(plan::Executor& executor, const kube::Context& context, Contents& contents);

Contents observe_contents(plan::Executor& executor, const kube::Context& context, const Spec& spec,
                          const PoolChanges& pools);

}  // namespace xpk::cluster
