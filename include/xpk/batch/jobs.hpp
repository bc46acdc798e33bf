#pragma once

#include "xpk/base/table.hpp"
#include "xpk/base/time.hpp"
#include "xpk/batch/spec.hpp"
#include "xpk/monitor/pods.hpp"

/// Jobs that have been submitted, by xpk or by upstream.
namespace xpk::batch {

struct Job {
  std::string name;
  std::string uid{};
  std::string record{};  ///< The name of its Workload in Kueue, if that is known.
  std::string profile{};
  std::string queue{};
  std::string script{};
  std::string owner{};
  std::string team{};
  kube::WorkloadState state = kube::WorkloadState::queued;
  std::string message{};

  std::int64_t pods = 0;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::string created{};
  std::string started{};
  std::string ended{};

  /// As far as the Job itself tells.
  static Job parse(const Json& object);
  /// Takes in why Kueue holds the Job back: it waits, was evicted, or is past its time limit.
  void learn_from(const kube::Workload& workload);
};

/// Oldest first, without those being deleted.
std::vector<Job> read_jobs(plan::Executor& executor, const kube::Context& context,
                           const std::string& space);

std::string table_of(std::span<const Job> jobs, WallTime now, Width width = {});
Json json_of(const Job& job);

Problem no_such_job(const std::string& name, std::span<const Job> others,
                    const std::string& cluster);
/// Throws Error unless each of `names` is one of `jobs`.
std::vector<Job> pick_jobs(std::span<const Job> jobs, const Strings& names,
                           const std::string& cluster);

/// Deletes the Jobs with their pods, scripts and Services. One that is gone already is no error.
plan::Plan plan_cancel(const kube::Context& context, const std::string& space,
                       const std::vector<Job>& jobs);

struct TaskFailure {
  int id;
  std::int64_t exit_code;
  std::string reason;  ///< Kubernetes' own, such as OOMKilled.
};

/// In the order of the ids.
std::vector<TaskFailure> failed_tasks(const Layout& layout, std::span<const monitor::Pod> pods);

}  // namespace xpk::batch
