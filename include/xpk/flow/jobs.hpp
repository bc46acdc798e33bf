#pragma once

#include "xpk/batch/info.hpp"
#include "xpk/flow/submit.hpp"
#include "xpk/flow/wait.hpp"

/// Slurm-style batch jobs.
namespace xpk::flow {

Submitted submit_job(Run& run, Backend& backend, const batch::Spec& spec,
                     const PayloadRequest& payload_request);

struct JobEnd {
  Waited waited;
  std::vector<batch::TaskFailure> failed_tasks{};
};

/// Passes on the tasks' output until the job ends. The timeout, SIGINT and SIGTERM cancel the job.
JobEnd follow_job(Run& run, const monitor::Subject& job, const batch::Layout& layout,
                  std::chrono::seconds timeout, const OpenLog& open_log);

std::vector<batch::Job> list_jobs(Run& run, Backend& backend, const std::string& space);
batch::Info describe_job(Run& run, Backend& backend, const monitor::Subject& job);
void read_job_logs(Run& run, Backend& backend, const monitor::Subject& job, std::optional<int> tail,
                   const OpenLog& open_log);
/// Gives their names, oldest first. Throws Error, and cancels none, if one does not exist.
Strings cancel_jobs(Run& run, Backend& backend, const std::string& space, const Strings& names);

}  // namespace xpk::flow
