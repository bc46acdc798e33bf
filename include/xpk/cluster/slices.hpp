#pragma once

#include "xpk/access/pools.hpp"
#include "xpk/cluster/kubernetes/occupancy.hpp"

/// A cluster's nodes, as the slices of its pools.
namespace xpk::cluster {

/// The pool that a node is in. Null for those of the controllers, and of other tools.
const access::Pool* pool_of(std::span<const access::Pool> pools, const Node& node);

/// Nodes that work only together: a node pool or, of GPUs, one node.
struct Slice {
  std::string name;
  std::string pool;
  Strings nodes{};
  std::int64_t unhealthy = 0;  ///< Its nodes that are cordoned or not Ready.
  std::int64_t missing = 0;

  bool is_broken() const { return unhealthy > 0 || missing > 0; }
};

/// Those that have nodes, in the order of the pools and then of their numbers.
std::vector<Slice> slices_of(std::span<const access::Pool> pools, std::span<const Node> nodes);

/// How many slices the records give the pool beyond those. None if it is auto-provisioned.
std::int64_t absent_slices(const access::Pool& pool, std::span<const Slice> slices);

/// Sorts names so that np-2 comes before np-10.
std::tuple<std::string, std::size_t, std::string> natural_order(const std::string& name);

struct NodeReport {
  Node node;
  std::string pool{};  ///< Empty if it is in none.
  Strings tenants{};

  /// "Ready", "NotReady", "Cordoned" or "NotReady,Cordoned".
  std::string state() const;
};

/// By node pool and name.
std::vector<NodeReport> report_nodes(std::span<const access::Pool> pools,
                                     const Occupancy& occupancy);

}  // namespace xpk::cluster
