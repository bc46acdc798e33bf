#pragma once

#include "xpk/batch/spec.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/monitor/status.hpp"

namespace xpk::cli {

/// Prints the tasks' output until the job ends, and then the result, as an addition to `receipt`
/// if it is not text. The timeout, SIGINT and SIGTERM cancel the job.
ExitCode follow_job(Session& session, const monitor::Subject& subject, const batch::Layout& layout,
                    std::chrono::seconds timeout, Json receipt);

}  // namespace xpk::cli
