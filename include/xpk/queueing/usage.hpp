#pragma once

#include <span>

#include "xpk/process/terminal.hpp"
#include "xpk/queueing/queues.hpp"

/// How much of their quotas queues use.
namespace xpk::queueing {

/// Upstream's table: a row for each queue, and a column for each flavor and resource.
std::string usage_table(std::span<const Queue> queues);

/// For a terminal: a block for each queue, with a bar for each quota.
std::string usage_bars(std::span<const Queue> queues, const process::Terminal& terminal);

Json usage_json(std::span<const Queue> queues);

}  // namespace xpk::queueing
