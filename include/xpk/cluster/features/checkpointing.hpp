#pragma once

#include "xpk/cluster/gke/cloud.hpp"
#include "xpk/cluster/kubernetes/draft.hpp"

/// Multi-tier checkpointing: GKE keeps checkpoints in the nodes' memory, and backs them up.
namespace xpk::cluster {

/// The API paths of what `add_checkpointing` looks at. None unless the spec wants it.
Strings checkpointing_paths(const Spec& spec);

/// Lets GKE's agent write to the bucket, and then configures it.
plan::StepIds add_checkpointing(Draft& draft, const Spec& spec, const Cloud& cloud,
                                plan::StepIds after);

}  // namespace xpk::cluster
