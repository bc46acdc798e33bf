#pragma once

#include <span>

#include "xpk/monitor/status.hpp"

/// Acting on a workload that has been submitted.
namespace xpk::monitor {

/// Suspends or resumes through Kueue's record. The JobSet's own `suspend` belongs to Kueue. The
/// plan is empty if there is nothing to do. Throws Error if the workload cannot be switched.
plan::Plan plan_switch(const Subject& subject, const Status& status, bool active);

/// The same for some of Kueue's records, in one call.
plan::Plan plan_switch(const Subject& subject, std::span<const kube::Workload> records,
                       bool active);

/// Waits the moment that Kueue takes to record a new JobSet.
plan::Step await_record(const Subject& subject, const Status& status);

void refuse_a_rehearsal(const Status& status);

}  // namespace xpk::monitor
