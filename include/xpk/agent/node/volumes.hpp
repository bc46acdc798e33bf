#pragma once

#include <vector>

#include "xpk/agent/folder.hpp"
#include "xpk/agent/node/sandbox.hpp"
#include "xpk/agent/node/variables.hpp"

namespace xpk::agent {

struct File {
  Path path;
  std::string content;
  int permissions = 0644;
};

/// A volume of a pod, as a folder of this machine.
struct Volume {
  Path folder;
  bool is_read_only = false;
  std::vector<File> files{};  ///< What is to be written there first.
  bool holds_secrets = false;
};

/// Whether the pod asks in so many words for the token of its service account, as a gate does. No
/// other pod is to reach the API server.
inline bool asks_for_a_token(const Json& pod) {
  return flag_at(pod, "/spec/automountServiceAccountToken");
}

/// What such a pod gets.
struct ApiAccess {
  std::string token;
  std::string certificate;
  int port = 0;
};

/// By name. A bucket, a claim or a node's disk is the same folder for every pod, and the rest are
/// the pod's own. Throws Error if an object that one needs is missing.
std::map<std::string, Volume> volumes_of(const Json& pod, const Folder& folder, const Fetch& fetch,
                                         const std::optional<ApiAccess>& access = {});

/// `variables` are for `subPathExpr`.
std::vector<Mount> mounts_of(const Json& container, const std::map<std::string, Volume>& volumes,
                             const Variables& variables);

}  // namespace xpk::agent
