#pragma once

#include <span>

#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/gcloud/cluster.hpp"

namespace xpk::cluster {

struct PoolReport {
  std::string name;
  std::string machine_type{};
  std::string status{};  ///< GKE's. Empty if only its nodes tell of the pool.
  std::string message{};
  int expected_nodes = 0;
  int ready_nodes = 0;
  int nodes = 0;
};

struct Report {
  std::vector<PoolReport> pools{};  ///< By name, with np-2 before np-10.
  int tpu_nodes = 0;
  int tpu_nodes_in_use = 0;  ///< Those with a pod that has chips.
};

/// Joins what GKE says of the pools, if anything, with what Kubernetes says of the nodes.
Report make_report(std::span<const gcloud::NodePool> pools, const Occupancy& occupancy);

}  // namespace xpk::cluster
