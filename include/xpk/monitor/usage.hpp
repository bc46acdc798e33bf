#pragma once

#include <span>

#include "xpk/kube/queues.hpp"
#include "xpk/process/terminal.hpp"

/// How much of their quotas queues use.
namespace xpk::monitor {

/// Upstream's table: a row for each queue, and a column for each flavor and resource.
std::string usage_table(std::span<const kube::Queue> queues);

/// For a terminal: a block for each queue, with a bar for each quota.
std::string usage_bars(std::span<const kube::Queue> queues, const process::Terminal& terminal);

Json usage_json(std::span<const kube::Queue> queues);

}  // namespace xpk::monitor
