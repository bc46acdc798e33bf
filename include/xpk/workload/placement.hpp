#pragma once

#include "xpk/pod/template.hpp"
#include "xpk/workload/state.hpp"

namespace xpk::workload {

/// Where a workload's pods may go in one cluster.
struct Placement {
  pod::Placement pods{};
  bool one_pool_per_slice = true;
  bool is_interruptible = false;  ///< Whether its VMs are of a kind that the cloud takes back.
  Strings notes{};
};

/// Throws Error if the cluster can never run the workload.
Placement place(const Spec& spec, const State& state, const std::string& cluster);

}  // namespace xpk::workload
