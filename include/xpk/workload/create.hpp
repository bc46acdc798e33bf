#pragma once

#include "xpk/storage/mounting.hpp"
#include "xpk/workload/state.hpp"

namespace xpk::workload {

struct Submission {
  std::vector<Json> jobsets{};  ///< One, or the members of a sweep that are due.
  std::vector<Stored> kept{};  ///< The members that an earlier run of the same sweep has submitted.
  std::vector<Stored> replaced{};
  bool keeps_members = true;  ///< Whether the same command would keep those that this one submits.
  plan::Plan gate_setup{};    ///< For `set_up_gates`, before the changes.
  std::string experiment_url{};  ///< Empty without Vertex TensorBoard.
  plan::Plan checks;             ///< Change nothing. They come before any question.
  storage::Mounting mounting;    ///< Its plan comes before the changes.
  plan::Plan changes;  ///< Deleting a workload of the same name comes last but for the submission.
};

/// What has the last word on the objects.
struct Finish {
  std::function<void(Json&)> jobset{};
  std::function<void(Json&)> gate{};
};

/// Throws Error if the cluster can never run it.
Submission plan_create(Spec spec, const State& state, const access::Link& link,
                       const Finish& finish = {});

/// Runs the changes, and gives the uid of each new JobSet by its name. Of two submissions of one
/// name that race, one throws Error.
std::map<std::string, std::string> submit(plan::Executor& executor, const Submission& submission);

/// The workload's page in the Cloud console.
std::string details_url(const gcloud::ClusterRef& cluster, const std::string& space,
                        const std::string& name);
/// The log there of the first pod of one of its replicated jobs.
std::string logs_url(const gcloud::ClusterRef& cluster, const std::string& space,
                     const std::string& name, std::string_view job = replicated_job);

}  // namespace xpk::workload
