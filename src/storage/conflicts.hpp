#pragma once

#include "xpk/storage/attach.hpp"

namespace xpk::storage {

/// Adds a problem wherever attaching `objects` would contradict what the cluster has.
void check_conflicts(Problems& problems, const Spec& spec, const State& state,
                     std::span<const Json> objects);

}  // namespace xpk::storage
