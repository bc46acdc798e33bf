#pragma once

#include "xpk/workload/placement.hpp"

namespace xpk::workload {

Json make_jobset(const Spec& spec, const Placement& placement);

/// The Job with the longest name that the JobSet controller would make of each replicated job.
/// The API server accepts any JobSet whose fields have the right types, but it does judge a Job.
std::vector<Json> jobs_to_validate(const Json& jobset);

}  // namespace xpk::workload
