#pragma once

#include "xpk/cluster/kubernetes/draft.hpp"

/// The RayCluster `ray/raycluster`, which has a worker on every TPU VM. Others are never touched.
namespace xpk::cluster {

/// The API paths of what these look at. None unless the spec wants Ray.
Strings ray_paths(const Spec& spec);

/// Deletes it if its version or hardware is to change, which the operator would not pass on to its
/// pods.
plan::StepIds add_ray_removal(Draft& draft, const Spec& spec, plan::StepIds after);

/// Its pods are sized by the nodes, so this is planned once they exist.
plan::StepIds add_ray(Draft& draft, const Spec& spec, plan::StepIds after);

}  // namespace xpk::cluster
