#pragma once

#include "xpk/cluster/kubernetes/draft.hpp"

/// xpk's ResourceFlavor in a live cluster, and the workloads that are charged to it.
namespace xpk::cluster {

/// Whether the flavor of that name is for the spec's hardware, of any size.
bool is_for(const Spec& spec, const std::string& flavor);

/// The flavor that the queue has so far for the cluster's own hardware, with that hardware.
std::optional<std::pair<std::string, hardware::Device>> queued_flavor(const Spec& spec,
                                                                      const Contents& contents);

/// The name for the spec's flavor: that of an added pool, or one such as 2xv5p-128. Kueue counts
/// usage by it, so a live flavor keeps it through every resize, and its number is only the size
/// that it started with.
std::string flavor_name(const Spec& spec, const Contents& contents);

/// Whether the cluster's flavor for the spec places by the GPU nodes' topology.
bool places_by_topology(const Spec& spec, const Contents& contents);

/// The flavors that xpk or upstream made for another size or type, and that no other queue uses.
Strings stale_flavors(const Spec& spec, const Contents& contents);

/// Whether the spec could leave the queue with less than its workloads hold.
bool may_lower_quota(const Spec& spec, const Contents& contents);

/// What a quota of only that many `chips` does to the admitted workloads. Empty if they still fit.
std::string loss_of_quota(const Spec& spec, const Contents& contents, std::int64_t chips);

/// Deletes the stale flavors that no workload is charged to.
plan::StepIds add_flavor_removal(Draft& draft, const Spec& spec, plan::StepIds after);

}  // namespace xpk::cluster
