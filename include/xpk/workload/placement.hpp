#pragma once

#include <map>
#include <string>

#include "xpk/workload/state.hpp"

namespace xpk::workload {

/// Where a workload's pods may go in one cluster.
struct Placement {
  std::map<std::string, std::string> node_selector{};
  std::vector<Json> node_requirements{};  ///< The expressions of a required node affinity.
  std::vector<Json> tolerations{};        ///< Besides those that the hardware calls for.
  std::map<std::string, std::string> pod_annotations{};
  GpuSetting gpus{};
  bool one_pool_per_slice = true;
  bool is_interruptible = false;  ///< Whether its VMs are of a kind that the cloud takes back.
  Strings notes{};
};

/// Throws Error if the cluster can never run the workload.
Placement place(const Spec& spec, const State& state, const std::string& cluster);

}  // namespace xpk::workload
