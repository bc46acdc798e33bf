#pragma once

#include <functional>

#include "xpk/agent/alarm.hpp"
#include "xpk/agent/api/client.hpp"
#include "xpk/agent/folder.hpp"
#include "xpk/agent/node/sandbox.hpp"

/// The two daemons. Each sleeps until an object changes or a deadline comes, and never returns.
namespace xpk::agent {

/// The line that a daemon writes to its log once it has caught up with the cluster.
inline constexpr auto ready_line = "ready";

/// Does the kubelet's part for every node.
[[noreturn]] void run_node_agent(const Folder& folder, const Endpoint& endpoint,
                                 const Isolation& isolation);

/// Does JobSet's and Kueue's part.
[[noreturn]] void run_driver(const Endpoint& endpoint);

/// Writes a line to the daemon's log.
void log_line(std::string_view text);

/// The loop of a daemon. `work` does what is due, and gives the descriptors that tell of more. If
/// it throws, it is tried again after a while.
[[noreturn]] void serve(const std::function<std::vector<int>(Alarm&)>& work);

}  // namespace xpk::agent
