#pragma once

#include <sys/types.h>

#include "xpk/agent/folder.hpp"
#include "xpk/base/text.hpp"

/// Each container has a small process of xpk's as its parent. That writes the log, and sees to it
/// that nothing of the container outlives its first process or the agent, even without a sandbox.
namespace xpk::agent {

/// The agent's hold on a supervisor. If that is closed, be it by the agent's death, the container
/// is killed.
class Supervisor {
 public:
  /// `processes_lock` is the agent's descriptor of that file. Throws Error.
  Supervisor(const Folder& folder, const Path& container_folder, const Path& log,
             int processes_lock);

  /// It exits with the container's code.
  pid_t pid() const { return pid_; }
  /// Sends SIGTERM to the container's first process.
  void terminate() const;
  void kill() { orders_.close(); }

 private:
  pid_t pid_;
  Descriptor orders_;
};

/// The supervisor's own program. Gives the container's exit code.
int supervise(const Path& container_folder);

/// Runs `command` in a running container, on this process's standard streams. Gives its exit code.
int enter_container(const Path& container_folder, const Path& log, Strings command);

}  // namespace xpk::agent
