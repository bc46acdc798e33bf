#pragma once

#include "xpk/kube/workloads.hpp"

/// What xpk reads of pods, nodes, JobSets and Jobs. Each is parsed once, so that a mistyped field
/// fails to compile, where a mistyped path would read as empty.
namespace xpk::kube {

struct Container {
  std::string name;
  bool is_running = false;
  bool has_log = false;  ///< Whether it has ever started.
  std::optional<std::int64_t> exit_code{};
  std::string finished{};
  std::string reason{};  ///< Why it waits, or why it ended.
  std::string message{};
};

struct Pod {
  std::string name;
  std::string space{};
  std::string uid{};
  std::string created{};
  std::string owner_kind{};
  std::string owner_name{};
  std::string jobset{};
  std::string jobset_uid{};     ///< Empty before JobSet 0.9.
  std::string job{};            ///< Its replicated job.
  std::int64_t job_number = 0;  ///< The place of its Job among all of the JobSet.
  std::int64_t slice = 0;
  std::int64_t worker = 0;
  std::int64_t attempt = 0;
  Strings resources{};  ///< Those of which it has a limit.
  std::string phase{};
  std::string node{};
  bool is_being_deleted = false;
  std::string why_unscheduled{};
  std::string disruption{};  ///< What took its node away, or took it off its node.
  std::vector<Container> containers{};
  bool is_gone = false;  ///< Whether only its log is left.

  static Pod parse(const Json& object);
  bool has_ended() const { return phase == "Succeeded" || phase == "Failed"; }
};

struct Node {
  std::string name;
  std::string pool;  ///< Its node pool, which for TPUs and CPUs is its slice.
  std::string machine_type{};
  bool is_ready = true;
  bool is_cordoned = false;
  bool has_tpus = false;
  std::string accelerator{};
  std::int64_t tpu_chips = 0;
  std::string topology{};
  std::string policy{};
  std::string added_pool{};     ///< Empty unless `xpk pool add` made it.
  bool awaits_upgrade = false;  ///< Whether it has `upgrade_taint`.

  static Node parse(const Json& object);

  bool is_healthy() const { return is_ready && !is_cordoned; }
};

/// A JobSet, or a Job that stands alone. One without a name stands for none.
struct JobSet {
  struct ReplicatedJob {
    std::string name;
    std::int64_t replicas;
    std::int64_t pods;   ///< Of each replica.
    Strings containers;  ///< The init containers come last.
  };

  Json object{};  ///< All of it, as stored.
  /// Its name and state, as far as it tells them itself. Kueue's record says why it does not run.
  Workload summary{};
  std::string queue{};
  std::string failure_reason{};
  bool is_placed = false;  ///< Of a rehearsal: whether all its pods found nodes.
  std::int64_t restarts = 0;
  std::int64_t max_restarts = 0;
  std::vector<ReplicatedJob> jobs{};  ///< A Job has none.

  static JobSet parse(const Json& object);
  const std::string& name() const { return summary.name; }
  const std::string& uid() const { return summary.owner_uid; }
  bool is_rehearsal() const { return summary.state == WorkloadState::rehearsed; }
  /// Whether Kueue has a record of it, or is about to write one.
  bool is_in_a_queue() const {
    return !queue.empty() && !is_rehearsal() && !has_ended(summary.state);
  }
  /// False for a pod that is left over from an earlier JobSet of the same name.
  bool owns(const Pod& pod) const;
};

/// What `rehearsal_annotation` holds once the scheduler has answered.
std::string rehearsal_verdict(std::int64_t placed, std::int64_t pods);

}  // namespace xpk::kube
