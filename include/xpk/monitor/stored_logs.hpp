#pragma once

#include "xpk/monitor/logs.hpp"

/// What Cloud Logging keeps of pods that are gone.
namespace xpk::monitor {

/// How many lines to ask for without --tail. The API gives at most 60,000 a minute.
inline constexpr int stored_lines = 10'000;

/// Reads the newest `limit` lines. The subject must be on GKE. `since` is when the workload was
/// submitted; if that is not known, it is empty and the last 30 days are searched.
plan::Step get_stored_logs(const Subject& subject, const PodChoice& choice,
                           const std::string& since, int limit);

/// Gives the lines of the reply to `sink`, oldest first, and returns how many entries it has.
std::size_t pass_on_stored_logs(const plan::Outcome& reply, const LogSink& sink);

}  // namespace xpk::monitor
