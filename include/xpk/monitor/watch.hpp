#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "xpk/monitor/logs.hpp"

namespace xpk::monitor {

struct Watch {
  std::chrono::seconds timeout = plan::no_deadline;
  /// Hears of each change of state, restart, obstacle and lost connection, in a sentence.
  std::function<void(const std::string&)> say{};
  LogReader* logs = nullptr;  ///< Follows the pods meanwhile, if set.
  /// If set, it is an error once a container of those pods has been unable to start for this long.
  std::optional<std::chrono::seconds> patience{};
};

struct Ending {
  enum class Kind : std::uint8_t { reached, deleted, timed_out, unwanted };

  Kind kind;
  Status status;  ///< The last that was seen.
};

/// Waits until the workload has ended or is gone, through lost connections and suspensions. A later
/// workload of the same name is not this one. A rehearsal never runs, so it is not waited for.
Ending watch(plan::Executor& executor, const Subject& subject, Status status, const Watch& how);

/// The watch on the JobSet, for a dry run.
plan::Plan outline_watch(const Subject& subject);

}  // namespace xpk::monitor
