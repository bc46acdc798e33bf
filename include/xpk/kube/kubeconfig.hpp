#pragma once

#include <map>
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

}  // namespace xpk::kube
