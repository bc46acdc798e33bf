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
  Path manifest_file{};      ///< Where to save the JobSets, if anywhere.
  Path code{};  ///< The folder whose commit is recorded. Empty for a run that is to leave no
                ///< history.
  std::optional<workload::Provenance>
      origin{};  ///< What it is a rerun of, and is to have the code of.
  /// What it waits for only because the run that it repeats did.
  Strings inherited_after{};
};

struct Submitted {
  monitor::Subject subject;
  std::string image{};
  std::string experiment_url{};
  std::optional<Rehearsal> rehearsal{};  ///< On a cluster that runs no pods.
  std::vector<kube::Workload>
      created{};   ///< Of a workload or a sweep: their names, and their places in it.
  Strings kept{};  ///< The members of a sweep that were there already.
  std::optional<kube::Hold> hold{};  ///< What they wait for.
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

/// The id of a submission and its gate, at random. A dry run and a preview make it of the `name`.
std::string new_gate_id(Run& run, const std::string& name);

/// What has the last word on the Job of a gate.
std::function<void(Json&)> gate_finisher(Run& run, Backend& backend);

}  // namespace xpk::flow
