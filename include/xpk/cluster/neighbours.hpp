#pragma once

#include "xpk/cluster/kubernetes/contents.hpp"

namespace xpk::cluster {

/// Throws Error if the spec's pool cannot be in one cluster with those that the records have.
void require_room_among_pools(const Spec& spec, const Contents& contents);

}  // namespace xpk::cluster
