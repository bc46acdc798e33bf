#pragma once

#include <chrono>
#include <map>
#include <set>

#include "xpk/flow/backend.hpp"

namespace xpk::flow {

struct UpgradeRequest {
  std::string version{};  ///< Empty for the newest patch.
  std::chrono::seconds
      patience{};  ///< How long to wait for busy pools. With none, the user is asked about them.
};

struct Upgraded {
  std::string version{};
  bool has_new_control_plane = false;
  Strings pools{};
  std::map<std::string, std::set<std::string>>
      busy{};  ///< The pools that were left, with what runs on them.
};

/// Upgrades the control plane, and then one node pool at a time. Throws Error at the first that
/// fails.
Upgraded upgrade_cluster(Run& run, Backend& backend, const UpgradeRequest& request);

}  // namespace xpk::flow
