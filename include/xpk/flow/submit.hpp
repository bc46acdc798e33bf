#pragma once

#include "xpk/flow/backend.hpp"
#include "xpk/flow/rehearsal.hpp"
#include "xpk/image/layer.hpp"
#include "xpk/monitor/status.hpp"
#include "xpk/storage/mounting.hpp"

namespace xpk::flow {

struct WorkloadRequest {
  workload::Spec spec;
  PayloadRequest payload{};
  std::string repository{};  ///< For an image that is built. Empty for the project's own.
  Path manifest_file{};      ///< Where to save the JobSet, if anywhere.
};

struct Submitted {
  monitor::Subject subject;
  std::string image{};
  std::string experiment_url{};
  std::optional<Rehearsal> rehearsal{};  ///< On a cluster that runs no pods.
};

/// Nothing if the user does not agree to replace an old workload.
std::optional<Submitted> submit_workload(Run& run, Backend& backend,
                                         const WorkloadRequest& request);

/// Throws Error if not even a cluster with the workload's own hardware could run it.
void require_a_possible_workload(Run& run, Backend& backend, const WorkloadRequest& request);

/// Packs the script directory, and tells the user what it holds and lacks. See `image::pack`.
void pack_scripts(Run& run, const image::Build& build, const Path& tar_file,
                  const std::vector<Path>& linked = {});

/// Sets up the service account and the grants that a job's mounts need.
void prepare_mounts(Run& run, const storage::Mounting& mounting);

}  // namespace xpk::flow
