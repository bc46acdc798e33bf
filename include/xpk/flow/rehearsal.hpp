#pragma once

#include <map>

#include "xpk/kube/views.hpp"

/// Rehearsing a workload: Kubernetes makes and places its pods, and none of them runs.
namespace xpk::flow {

struct Rehearsal {
  struct Slice {
    std::int64_t pods = 0;
    std::int64_t placed = 0;
    Strings pools{};
  };

  std::int64_t pods = 0;
  std::int64_t placed = 0;
  std::vector<Slice> slices{};
  std::map<std::string, int>
      reasons{};      ///< Why pods were not placed or not made, each with a count.
  Strings holders{};  ///< If it failed: each node pool that others use, with their names.

  bool is_placed() const { return placed >= pods; }
  std::string verdict() const { return kube::rehearsal_verdict(placed, pods); }
};

plan::Plan plan_rehearsal(const kube::Context& context, const Json& jobset);

/// Rehearses the stored JobSet and waits for the scheduler's answer. Like a queued workload, one
/// that does not fit whole is left holding nothing.
Rehearsal rehearse(plan::Executor& executor, const kube::Context& context, const std::string& space,
                   const std::string& name);

/// The same for a stored batch job, which counts as one slice. No pod ever ends, so of an array
/// only those that run first are placed.
Rehearsal rehearse_job(plan::Executor& executor, const kube::Context& context, const Json& job);

/// The names of all that has pods or would make some: JobSets, Jobs and pods of their own.
Strings read_rehearsals(plan::Executor& executor, const kube::Context& context);

/// Deletes the pods of these workloads, and waits until their nodes are free.
plan::Plan plan_release(const kube::Context& context, const std::string& space,
                        const Strings& names);

}  // namespace xpk::flow
