#pragma once

#include "xpk/agent/container/launch.hpp"
#include "xpk/agent/node/volumes.hpp"

namespace xpk::agent {

/// The machine that pods run on.
struct Host {
  Folder folder;
  Isolation isolation{};
  std::string search_path{};  ///< For a pod that xpk did not submit.
  /// Another path of the cluster's folder, in which a shell finds nothing to split or expand.
  Path plain_path{};
};

/// All that a pod needs before its containers can start.
struct Setup {
  std::string address{};
  std::vector<File> files{};
  std::vector<Path> folders{};
  std::map<std::string, Launch> launches{};  ///< By container.

  /// Throws Error if an object that the pod needs is missing.
  static Setup plan(Json pod, const Host& host, const Fetch& fetch,
                    const std::optional<ApiAccess>& access = {});
  void write(const Json& pod, const Folder& folder) const;
};

}  // namespace xpk::agent
