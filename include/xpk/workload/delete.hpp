#pragma once

#include <span>

#include "xpk/kube/workloads.hpp"
#include "xpk/workload/state.hpp"

namespace xpk::workload {

/// Deletes JobSets, many to a call, with Kueue's records of them. Those would go by themselves,
/// but not before a `workload list` could show them.
plan::Plan plan_delete(const kube::Context& context, const std::string& space,
                       std::span<const Stored> jobsets);

/// The JobSets that own these workloads.
std::vector<Stored> jobsets_of(std::span<const kube::Workload> workloads, const std::string& me);

}  // namespace xpk::workload
