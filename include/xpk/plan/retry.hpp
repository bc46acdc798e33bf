#pragma once

#include <chrono>
#include <optional>

#include "xpk/plan/step.hpp"

namespace xpk::plan {

/// How long to wait before trying again, after `failures` failures of one kind. Nothing means stop.
std::optional<std::chrono::seconds> retry_delay(Retry retry, ErrorKind kind, int failures);

/// How long to wait before the next look at something slow, after `looks` of them.
std::chrono::seconds poll_delay(int looks);

/// For a connection that is made again for as long as it takes: the pause after `failures` in a
/// row.
std::chrono::seconds reconnect_delay(int failures);

/// Decides whether such a connection is worth making again.
class Persistence {
 public:
  /// For one that has ended at `now`, with that failure or none.
  bool goes_on(std::optional<ErrorKind> failure, process::Time now);

 private:
  std::optional<process::Time> last_cut_;
};

}  // namespace xpk::plan
