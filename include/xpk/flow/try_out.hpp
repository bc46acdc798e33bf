#pragma once

#include "xpk/flow/submit.hpp"
#include "xpk/flow/wait.hpp"
#include "xpk/monitor/describe.hpp"

namespace xpk::flow {

struct Tried {
  Submitted submitted;
  Waited waited;
  std::optional<monitor::Description> failure{};  ///< If it ended without success.
  /// The end of the log of the container that failed first, unless that log was followed.
  std::optional<std::string> last_lines{};
};

/// Makes the smallest cluster that takes the workload, runs it there, and removes the cluster.
Tried try_out(Run& run, Backend& backend, const WorkloadRequest& request,
              std::chrono::seconds timeout, const OpenLog& open_log);

}  // namespace xpk::flow
