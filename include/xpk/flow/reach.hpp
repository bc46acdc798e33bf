#pragma once

#include "xpk/flow/backend.hpp"
#include "xpk/monitor/workers.hpp"

/// Reaching a workload while it runs.
namespace xpk::flow {

/// Gives the terminal to a command in one of its pods, and returns the command's exit code.
int exec_in_workload(Run& run, Backend& backend, const monitor::Subject& workload,
                     const monitor::PodChoice& pod, const Strings& command, bool on_a_terminal);

struct Reached {
  std::vector<monitor::Worker> workers{};
  std::int64_t absent = 0;  ///< How many of the chosen ones do not run.
};

/// Runs a command in all the chosen workers, and gives the exit code of each.
std::pair<Reached, std::vector<int>> exec_in_workers(Run& run, Backend& backend,
                                                     const monitor::Subject& workload,
                                                     const monitor::PodChoice& pods,
                                                     const Strings& command,
                                                     const monitor::Printed& printed);

struct Copied {
  Reached reached{};
  Strings paths{};  ///< Where the copy of each worker is.
};

/// These two copy as cp -r does: into a target that is a folder, and else under its name. From
/// several workers, the target gets a folder for each.
Copied copy_from_workers(Run& run, Backend& backend, const monitor::Subject& workload,
                         const monitor::PodChoice& pods, const std::string& source,
                         const Path& target);
Copied copy_to_workers(Run& run, Backend& backend, const monitor::Subject& workload,
                       const monitor::PodChoice& pods, const Path& source,
                       const std::string& target);

/// Tells `listens` the local port, and goes on until an interrupt or the end of the pod throws
/// Error.
[[noreturn]] void forward_port(Run& run, Backend& backend, const monitor::Subject& workload,
                               const monitor::PodChoice& pod, monitor::Ports ports,
                               const std::function<void(const monitor::Worker&, int)>& listens);

}  // namespace xpk::flow
