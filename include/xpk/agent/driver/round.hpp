#pragma once

#include <cstdint>
#include <vector>

#include "xpk/agent/alarm.hpp"
#include "xpk/agent/api/cache.hpp"
#include "xpk/agent/api/resources.hpp"

/// The built-in driver does JobSet's and Kueue's part. Each of its parts looks at the cluster and
/// says what to write next, and is asked again until it has nothing to say. None does any I/O.
namespace xpk::agent {

/// On a Workload: a number that orders those of one second by their arrival.
inline constexpr auto arrival_annotation = "xpk.google.com/arrival";

/// What the driver knows of the cluster.
struct Snapshot {
  Objects jobsets{};
  Objects jobs{};
  Objects workloads{};
  Objects local_queues{};
  Objects cluster_queues{};
  Objects flavors{};
  Objects priority_classes{};
  /// When it first saw each Job fail, by uid. Kubernetes' own times count whole seconds.
  std::map<std::string, WallTime> failures_seen{};

  /// Null for a kind that the driver only creates.
  Objects* of(Resource resource);
  /// Brings `failures_seen` up to date.
  void note_failures(WallTime now);
};

struct Write {
  enum class Verb : std::uint8_t { create, update, update_status, remove };

  Verb verb;
  Resource resource;
  Json object;  ///< With the version that was read, so that no one else's change is overwritten.
};

/// One look at the cluster.
struct Round {
  const Snapshot& cluster;
  WallTime now;
  Alarm& alarm;
  std::vector<Write> writes{};

  void write(Write::Verb verb, Resource resource, Json object) {
    writes.push_back({.verb = verb, .resource = resource, .object = std::move(object)});
  }
  /// Writes the status of `changed`, if that differs from the one of `stored`.
  void write_status(Resource resource, const Json& stored, Json changed);

  /// Sets a condition of the object's status. Its time changes only with its truth.
  void set_condition(Json& object, std::string_view type, bool holds, std::string_view reason,
                     std::string_view message) const;
};

/// The condition by which a Job has failed, or is bound to once its pods have stopped. Else null.
const Json& failure_of(const Json& job);

/// When the condition last changed. The start of time, if the object lacks it.
WallTime time_of_condition(const Json& object, std::string_view type);

/// Kueue's part: gives each queued JobSet and Job a Workload, and keeps the two in step.
void track_workloads(Round& round);
/// Kueue's part: gives quota to the Workloads that fit whole, by priority and then by age.
void admit_workloads(Round& round);
/// Kueue's part: writes what each queue has admitted and what waits in it.
void count_queues(Round& round);
/// JobSet's part: makes, suspends and restarts the Jobs, and says when the JobSet has ended.
void run_jobsets(Round& round);

/// All of those, in the order in which they follow from each other.
inline constexpr auto driver_parts =
    std::to_array<void (*)(Round&)>({track_workloads, admit_workloads, run_jobsets, count_queues});

}  // namespace xpk::agent
