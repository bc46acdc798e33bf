#pragma once

#include <span>

#include "xpk/process/terminal.hpp"
#include "xpk/queueing/demand.hpp"
#include "xpk/queueing/queues.hpp"

/// How much of their quotas queues use.
namespace xpk::queueing {

/// What one Workload holds, and where.
struct Holder {
  std::string space;
  std::string local_queue;
  std::string cluster_queue;
  std::vector<Charge> charges;

  static Holder parse(const Json& record);
};

/// A queue's status leaves out the work under a flavor that it no longer lists, as after a resize
/// by upstream. Whether there can be such work, by the reply to `get_flavors`.
bool may_miss_usage(std::span<const Queue> cluster_queues, const plan::Outcome& flavors);
/// Counts that work against the queues' quota of its resource. `space` is that of LocalQueues.
void add_missed_usage(std::span<Queue> queues, std::span<const Holder> holders,
                      const std::string& space);

/// Upstream's table: a row for each queue, and a column for each flavor and resource.
std::string usage_table(std::span<const Queue> queues);

/// For a terminal: a block for each queue, with a bar for each quota.
std::string usage_bars(std::span<const Queue> queues, const process::Terminal& terminal);

Json usage_json(std::span<const Queue> queues);

}  // namespace xpk::queueing
