#pragma once

#include "xpk/workload/spec.hpp"

/// The pods of a Pathways workload: a head on a CPU node, which runs the user's command beside the
/// proxy and the resource manager, and a worker on each TPU VM.
namespace xpk::workload {

inline constexpr auto head_job = "pathways-head";
inline constexpr auto worker_job = "worker";
inline constexpr auto worker_container = "pathways-worker";
inline constexpr auto colocated_container = "colocated-python-sidecar";

/// Pod specs with only their containers and volumes.
Json pathways_head(const Spec& spec, const Pathways& pathways);
Json pathways_worker(const Spec& spec, const Pathways& pathways);

}  // namespace xpk::workload
