#pragma once

#include "xpk/batch/spec.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/monitor/logs.hpp"

namespace xpk::cli {

/// Leaves out the logs of the sidecars of storage and GPUs.
monitor::LogSink of_tasks_only(monitor::LogSink sink);

/// Prints the tasks' output until the job ends, and then the result, as an addition to `receipt`
/// if it is not text. The timeout, SIGINT and SIGTERM cancel the job.
ExitCode follow_job(Session& session, const monitor::Subject& subject, const batch::Layout& layout,
                    std::chrono::seconds timeout, Json receipt);

}  // namespace xpk::cli
