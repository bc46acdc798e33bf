#pragma once

#include "xpk/cluster/kubernetes/draft.hpp"
#include "xpk/gcloud/compute.hpp"

/// What a cluster tells workloads that it has: its ConfigMaps and Kueue's quota.
namespace xpk::cluster {

/// The hardware that is really there, which may be less than the spec asks for.
struct Supply {
  std::int64_t vms = 0;
  std::optional<gcloud::ChipRange> autoprovisioning{};
  bool has_pathways_pool = false;
  bool has_topology_labels = false;              ///< Whether Kueue can place GPU workloads by them.
  std::optional<gcloud::MachineSize> machine{};  ///< If known, it caps the limits of the queue.
  std::string zone{};
  bool ends_a_stop = false;  ///< Else a pool that is stopped stays so.
};

/// Writes the ConfigMaps and the queues. Throws Error for a change that Kueue would refuse.
plan::StepIds add_records(Draft& draft, const Spec& spec, const Supply& supply,
                          plan::StepIds after);

/// Takes an added pool, whose nodes have gone, out of both.
plan::StepIds add_departure(Draft& draft, const Spec& spec, plan::StepIds after);

}  // namespace xpk::cluster
