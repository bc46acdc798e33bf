#pragma once

#include <optional>

#include "xpk/flow/backend.hpp"

namespace xpk::flow {

struct Switched {
  access::Link link;
  bool has_changed = false;
  std::vector<access::Pool> pools{};  ///< Those with TPUs or GPUs, as they are afterwards.
  std::optional<supply::CostChange> cost{};
};

/// Nothing if the user declines.
std::optional<Switched> stop_cluster(Run& run, Backend& backend);

/// Throws Error if some chips do not come back. The cluster can then be used with the others.
Switched start_cluster(Run& run, Backend& backend);

}  // namespace xpk::flow
