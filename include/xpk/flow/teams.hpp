#pragma once

#include "xpk/cluster/teams/state.hpp"
#include "xpk/flow/backend.hpp"
#include "xpk/queueing/standings.hpp"

namespace xpk::flow {

/// Returns whether there was anything to do, or nothing if the user declines.
std::optional<bool> change_teams(Run& run, Backend& backend, const cluster::TeamChanges& changes);

/// Who has how much of a cluster.
struct Division {
  std::vector<access::Pool> pools{};
  std::vector<queueing::Standing> teams{};
  std::optional<std::vector<Json>> bindings{};  ///< Nothing if the user may not read them.
};

Division read_division(Run& run, Backend& backend);

}  // namespace xpk::flow
