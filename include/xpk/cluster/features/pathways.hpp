#pragma once

#include "xpk/cluster/gke/cloud.hpp"

/// The CPU pool in which Pathways workloads run their heads.
namespace xpk::cluster {

inline constexpr auto pathways_flavor = "cpu-user";
inline constexpr int most_pathways_heads = 20;

/// Null if the cluster has none, or one that has failed.
const gcloud::NodePool* find_pathways_pool(const Cloud& cloud);
bool lacks_pathways_pool(const Spec& spec, const Cloud& cloud);

/// Throws Error unless a head fits on a machine of that size.
void require_room_for_a_head(const std::string& machine_type, const gcloud::MachineSize& size);

/// Adds the pool if the spec wants it and the cluster lacks it.
plan::StepIds add_pathways_pool(plan::Plan& plan, const Spec& spec, const Cloud& cloud,
                                plan::StepIds after);

}  // namespace xpk::cluster
