#pragma once

#include <map>

#include "xpk/backend/local/site.hpp"

namespace xpk::backend::local {

/// What one start of the control plane takes from the machine.
struct Launch {
  std::map<std::string, Path> programs{};  ///< By name.
  std::string search_path{};
  std::string port = "<PORT>";
  std::string token = "<TOKEN>";
  Strings notes{};

  /// Finds the programs on the PATH of `environment`, makes a token, and picks the port: `wanted`,
  /// else the cluster's last one if that is free, else any. Throws Error if a program is missing or
  /// the wanted port is taken.
  static Launch prepare(const Environment& environment, const Site& site,
                        std::optional<int> wanted);
};

/// A port of 127.0.0.1 that nothing listens on just now.
int free_port();

/// How to get the programs.
std::string install_hint(const Environment& environment);

}  // namespace xpk::backend::local
