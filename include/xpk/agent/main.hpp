#pragma once

#include <span>

#include "xpk/agent/api/client.hpp"
#include "xpk/agent/folder.hpp"
#include "xpk/agent/node/sandbox.hpp"

namespace xpk::agent {

/// The first argument with which xpk starts itself as a program of a local cluster.
inline constexpr auto agent_request = "__agent";
/// The start of such a command line.
process::Argv agent_command(const Path& cluster_folder);

/// Runs one of the programs of a local cluster, and gives its exit code. Throws Error.
///
///     xpk __agent FOLDER node PORT [BUBBLEWRAP [overlays]]
///     xpk __agent FOLDER driver PORT
///     xpk __agent FOLDER supervise CONTAINER_FOLDER
///     xpk __agent FOLDER clear
///     xpk __agent FOLDER pods --namespace=N --selector=KEY=VALUE,...
///     xpk __agent FOLDER logs|exec|port-forward POD ...
///
/// `pods` lists those that have ever started, as the API server would. The last three take what
/// xpk gives kubectl for the same.
int serve_request(std::span<const std::string> arguments);

process::Argv node_agent_request(const Folder& folder, const std::string& port,
                                 const Isolation& isolation);

Endpoint endpoint_of(const Folder& folder, const std::string& port);

}  // namespace xpk::agent
