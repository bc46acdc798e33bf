#pragma once

#include "xpk/workload/placement.hpp"

namespace xpk::workload {

/// Throws Error if one of the `mounts` is on a path that a container needs otherwise.
Json make_jobset(const Spec& spec, const Placement& placement,
                 std::span<const storage::Mount> mounts = {});

/// The Job with the longest name that the JobSet controller would make of each replicated job.
/// The API server accepts any JobSet whose fields have the right types, but it does judge a Job.
std::vector<Json> jobs_to_validate(const Json& jobset);

}  // namespace xpk::workload
