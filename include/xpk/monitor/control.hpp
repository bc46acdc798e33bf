#pragma once

#include <span>

#include "xpk/monitor/pods.hpp"

/// Acting on a workload that has been submitted.
namespace xpk::monitor {

/// Suspends or resumes through Kueue's record. The JobSet's own `suspend` belongs to Kueue. The
/// plan is empty if there is nothing to do. Throws Error if the workload cannot be switched.
plan::Plan plan_switch(const Subject& subject, const Status& status, bool active);

/// Waits the moment that Kueue takes to record a new JobSet.
plan::Step await_record(const Subject& subject, const Status& status);

/// The newest of `pods` in which the container runs. Throws Error if there is none.
const Pod& running_pod(const Status& status, std::span<const Pod> pods, const PodChoice& choice);

plan::Step exec(const Subject& subject, const std::string& pod, const std::string& container,
                const Strings& command, bool on_a_terminal);

}  // namespace xpk::monitor
