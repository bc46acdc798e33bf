#pragma once

#include <chrono>
#include <optional>

#include "xpk/plan/step.hpp"

namespace xpk::plan {

/// How long to wait before trying again, after `failures` failures of one kind. Nothing means stop.
std::optional<std::chrono::seconds> retry_delay(Retry retry, ErrorKind kind, int failures);

/// How long to wait before the next look at something slow, after `looks` of them.
std::chrono::seconds poll_delay(int looks);

}  // namespace xpk::plan
