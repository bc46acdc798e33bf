#pragma once

#include "xpk/batch/manifest.hpp"
#include "xpk/storage/mounting.hpp"

namespace xpk::batch {

struct Submission {
  Objects objects;
  storage::Mounting mounting;
  Strings notes{};
  workload::GatePlan gate{};
};

/// Throws Error if the cluster can never run the job. `finish_gate` has the last word on its gate.
Submission plan_submission(const Spec& spec, const State& state, const access::Link& link,
                           const std::function<void(Json&)>& finish_gate = {});

/// The steps of `submit`, for a dry run or a preview.
plan::Plan outline(const Objects& objects, const kube::Context& context);

/// Creates the objects, and gives the Job as it is stored. If that fails or is interrupted, it
/// takes back what it has made, so that running the command again does not run the script twice.
Json submit(plan::Executor& executor, const Objects& objects, const kube::Context& context);

}  // namespace xpk::batch
