#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "xpk/monitor/status.hpp"
#include "xpk/queueing/queues.hpp"

/// Why a workload waits for quota.
namespace xpk::monitor {

enum class Fit : std::uint8_t { unknown, yes, never };

/// One reason for a workload's state.
struct Cause {
  std::string_view code;  ///< For scripts.
  std::string_view meaning;
  std::string_view advice{};  ///< NAME and TYPE stand for the workload's.
  Fit fit = Fit::unknown;
};

/// What the message of a pending workload means. Nothing if it is not one that xpk knows.
std::optional<Cause> read_pending_message(std::string_view message);

using Amounts = std::map<std::string, double>;  ///< By resource.

/// A Workload, as one of those that compete for quota.
struct Rival {
  kube::Workload workload;
  std::string queue{};
  std::int64_t priority = 0;
  std::string holds_in{};  ///< The ClusterQueue in which it holds quota, if it does.
  Amounts holds{};

  static Rival parse(const Json& record);
};

/// What the cluster says of its queues. What the user may not read is empty.
struct QueueEvidence {
  std::optional<std::vector<queueing::Queue>> local_queues{};
  std::vector<queueing::Queue> cluster_queues{};
  std::vector<Rival> rivals{};
  std::int64_t unread_rivals = 0;  ///< How many there are, if they were too many to read.
  Json pending{};                  ///< From Kueue's visibility API.
};

std::vector<plan::Step> queue_reads(const Subject& subject, const Status& status);

/// Which workloads hold the quota can be learnt only by reading them all, at about a second a
/// thousand.
enum class Rivals : std::uint8_t { if_few, always };

QueueEvidence read_queue_evidence(plan::Executor& executor, const Subject& subject,
                                  const Status& status, Rivals rivals);

struct Queueing {
  Cause cause;
  std::string queue{};
  std::string cluster_queue{};
  std::string why_inactive{};
  std::int64_t position = 0;  ///< From 1. 0 if it is not known.
  std::int64_t waiting = 0;
  bool is_position_estimated = false;
  Amounts needs{};
  Amounts most{};  ///< The largest quota that one flavor has of each of those.
  std::vector<Rival> holders{};
  std::int64_t unread_rivals = 0;  ///< If not 0, the holders are not known.
};

/// Whether one that has been admitted needs more than its queue now has in all.
bool exceeds_quota(const Status& status, const QueueEvidence& evidence);

/// For a workload that has a record and no quota.
Queueing explain_queueing(const Status& status, const QueueEvidence& evidence);

}  // namespace xpk::monitor
