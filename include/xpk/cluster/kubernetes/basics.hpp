#pragma once

#include "xpk/cluster/kubernetes/draft.hpp"

/// What every cluster has, whatever its hardware: the priority classes and the Storage CRD.
namespace xpk::cluster {

std::vector<Json> basic_objects();

plan::StepIds add_basics(Draft& draft, plan::StepIds after);

}  // namespace xpk::cluster
