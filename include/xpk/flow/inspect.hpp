#pragma once

#include "xpk/flow/backend.hpp"
#include "xpk/monitor/inspector.hpp"

/// What `info` and `inspector` read.
namespace xpk::flow {

struct Queues {
  std::vector<queueing::Queue> local_queues;
  std::vector<queueing::Queue> cluster_queues;
};

/// The ClusterQueues and, with a `space`, its LocalQueues, which have their quotas from those.
Queues read_queues(Run& run, Backend& backend, const std::optional<std::string>& space);

/// A section that fails holds its error. `workload` may be empty.
std::vector<monitor::Section> inspect(Run& run, Backend& backend, const std::string& space,
                                      const std::string& workload);

}  // namespace xpk::flow
