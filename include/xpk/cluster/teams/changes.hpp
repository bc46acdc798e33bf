#pragma once

#include "xpk/cluster/teams/state.hpp"

namespace xpk::cluster {

/// Makes, changes and removes teams, and shares the pools out anew. With no changes, it only does
/// the last. Throws Error, with every cause, if the cluster cannot have such teams.
plan::Plan plan_teams(const TeamChanges& changes, const TeamState& state, const access::Link& link);

}  // namespace xpk::cluster
