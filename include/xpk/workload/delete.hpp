#pragma once

#include <map>
#include <set>
#include <span>

#include "xpk/kube/workloads.hpp"
#include "xpk/workload/filter.hpp"
#include "xpk/workload/state.hpp"

namespace xpk::workload {

/// Deletes JobSets, many to a call, with Kueue's records of them. Those would go by themselves,
/// but not before a `workload list` could show them.
plan::Plan plan_delete(const kube::Context& context, const std::string& space,
                       std::span<const Stored> jobsets);

struct ExactDeletion {
  plan::Plan plan;
  /// The step of each JobSet. It does not answer if the JobSet is gone or another has its name.
  plan::StepIds steps;
};

/// The same for JobSets that were picked by more than their names.
ExactDeletion plan_delete_exactly(const kube::Context& context, const std::string& space,
                                  std::span<const Stored> jobsets);

/// What the JobSets of a namespace tell, and Kueue's records do not.
struct Survey {
  /// Those that Kueue has yet to record. That takes it a moment, or as long as it is down.
  std::vector<kube::Workload> unrecorded;
  std::map<std::string, std::string> pathways_jobs;  ///< Their uids, by those of their JobSets.

  static Survey read(plan::Executor& executor, const kube::Context& context,
                     const std::string& space, std::span<const kube::Workload> records);
};

/// Reads the states of the JobSets again, and gives the uids of those that the filter no longer
/// picks.
std::set<std::string> find_dropped(plan::Executor& executor, const kube::Context& context,
                                   std::span<const Stored> jobsets, const Filter& filter);

/// The JobSets that own these workloads.
std::vector<Stored> jobsets_of(std::span<const kube::Workload> workloads, const std::string& me);

}  // namespace xpk::workload
