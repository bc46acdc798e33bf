#pragma once

#include "xpk/cluster/gke/cloud.hpp"

namespace xpk::cluster {

/// Lets GKE make and remove nodes as the spec says, if it does not already.
plan::StepIds add_autoprovisioning(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                                   const PoolChanges& pools, plan::StepIds after);

}  // namespace xpk::cluster
