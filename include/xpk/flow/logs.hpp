#pragma once

#include "xpk/flow/wait.hpp"

namespace xpk::flow {

struct LogRequest {
  monitor::PodChoice pods{};
  std::optional<int> tail{};
  std::optional<WallTime> since{};
  bool follows = false;
  bool wants_the_failed =
      false;  ///< Whether the worker that failed first takes the place of `pods`.
};

/// Passes on a workload's log, from its pods or from wherever it is kept once they are gone. If it
/// has followed the workload to an end, it gives that.
std::optional<Waited> read_logs(Run& run, Backend& backend, const monitor::Subject& workload,
                                const LogRequest& request, const OpenLog& open_log);

}  // namespace xpk::flow
