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
/// row, and the failures that no pause mends.
std::chrono::seconds reconnect_delay(int failures);
bool is_lasting(ErrorKind kind);

}  // namespace xpk::plan
