#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "xpk/base/environment.hpp"

namespace xpk::kube {

/// The contexts that kubectl would see.
struct Kubeconfig {
  std::string current{};
  std::map<std::string, std::string> namespaces{};  ///< By context. Empty means the default one.

  std::map<std::string, std::string> servers{};  ///< By cluster.

  /// Merges the files as kubectl does: the first to set something wins, and missing ones are empty.
  static Kubeconfig read(const std::vector<Path>& files);
};

/// The files that KUBECONFIG names, or else ~/.kube/config.
std::vector<Path> kubeconfig_files(const Environment& environment);

/// The part of the user's kuberc that limits which credential plugins may run, as a kuberc of its
/// own, or nothing if there is no limit. xpk's calls must obey that part and no other: with the
/// default flag `delete --interactive`, kubectl deletes nothing and exits with 0.
std::optional<std::string> plugin_limits_of_kuberc(const Environment& environment);

}  // namespace xpk::kube
