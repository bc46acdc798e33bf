#pragma once

#include "xpk/base/table.hpp"
#include "xpk/monitor/pods.hpp"
#include "xpk/monitor/queueing.hpp"
#include "xpk/monitor/spending.hpp"
#include "xpk/workload/provenance.hpp"

namespace xpk::monitor {

/// A Kubernetes event of the type Warning, or one of the autoscaler.
struct Warning {
  std::string kind;  ///< Of the object that it is about.
  std::string name;
  std::string uid{};
  std::string reason{};
  std::string message{};
  std::string time{};

  static Warning parse(const Json& event);
};

/// All that bears on one workload's state.
struct Evidence {
  Status status;
  std::vector<Pod> pods{};
  std::vector<Warning> warnings{};  ///< Of the whole namespace.

  QueueEvidence queues{};  ///< Read only if it waits for quota or for nodes.
  Strings victims{};       ///< Those that it has preempted, and whose pods have yet to stop.
  std::vector<Warning> scale_ups{};   ///< Read only if it waits for nodes.
  std::vector<Pod> gates{};           ///< The pods of its gate. Read only while it is held.
  std::vector<access::Pool> pools{};  ///< None if the user may not read the records.
  std::string region{};               ///< Empty outside a cloud.
  WallTime now{};
};

Evidence read_evidence(plan::Executor& executor, const Subject& subject, Status status,
                       Rivals rivals);
/// Those reads, for a dry run.
plan::Plan outline_evidence(const Subject& subject);

/// The pods that wait for one reason.
struct Blockage {
  Obstacle obstacle;
  std::string first_pod;
  std::int64_t pods = 0;
};

struct PodFailure {
  Pod pod;
  std::optional<Container> container{};  ///< Nothing if the pod failed with none having exited.
};

/// `message` is that of the JobSet, and may be empty.
std::optional<PodFailure> first_failure_of(std::span<const Pod> pods, std::string_view message);

struct TimeLimit {
  std::chrono::seconds all;
  std::chrono::seconds left;
};

struct Description {
  kube::Workload workload;
  Cause cause{};
  std::string advice{};  ///< That of the cause, for this workload.
  std::optional<Queueing> queueing{};
  std::int64_t pods_wanted = 0;
  std::map<std::string, std::int64_t> pods_by_phase{};
  std::vector<Blockage> blockages{};
  std::optional<PodFailure> first_failure{};
  std::string log_command{};        ///< What prints the log of that.
  std::vector<Warning> warnings{};  ///< The newest of each reason, oldest first.
  std::int64_t restarts = 0;
  std::int64_t max_restarts = 0;
  std::map<std::string, std::int64_t> evictions{};  ///< By reason.
  std::string last_eviction{};
  std::string preemptor{};

  Strings victims{};
  Spending spending{};
  std::optional<TimeLimit> time_limit{};
  workload::Provenance provenance{};
};

Description describe(const Evidence& evidence);

std::string as_text(const Description& description, Width width = {});
Json as_json(const Description& description);

}  // namespace xpk::monitor
