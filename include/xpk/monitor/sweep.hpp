#pragma once

#include "xpk/monitor/status.hpp"
#include "xpk/monitor/watch.hpp"

/// A sweep is nothing but its members. Here a Subject names the sweep.
namespace xpk::monitor {

using Members = std::vector<kube::Workload>;

/// By index, without those being deleted. One that Kueue has yet to record has no `object_name`.
Members read_members(plan::Executor& executor, const Subject& sweep);

/// Keeps `members` up to date until each has ended or is being deleted. False at the timeout.
bool watch_members(plan::Executor& executor, const Subject& sweep, Members& members,
                   const Watch& how);

/// Its state, or "deleted".
std::string_view outcome_of(const kube::Workload& member);

/// "2 running, 4 queued".
std::string tally_of(const Members& members);

}  // namespace xpk::monitor
