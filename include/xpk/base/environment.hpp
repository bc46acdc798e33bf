#pragma once

#include <map>
#include <optional>
#include <string>

#include "xpk/base/files.hpp"

namespace xpk {

/// Environment variables as a value, so that code which needs them can be given others.
struct Environment {
  std::map<std::string, std::string> variables{};

  static Environment of_this_process();

  std::optional<std::string> find(const std::string& name) const;
  /// Empty if the variable is not set.
  std::string get(const std::string& name) const { return find(name).value_or(""); }

  /// The user's name on this machine.
  std::string user() const;

  /// Throws Error if HOME is not set.
  Path home() const;
  /// Where xpk keeps logs and locks: $XDG_STATE_HOME/xpk, or ~/.local/state/xpk.
  Path state_folder() const;
  /// Where xpk keeps what it can fetch again: $XDG_CACHE_HOME/xpk, or ~/.cache/xpk.
  Path cache_folder() const;
  /// Where xpk looks for programs after PATH: $XDG_DATA_HOME/xpk/tools/bin, or under
  /// ~/.local/share.
  Path tools_folder() const;
};

}  // namespace xpk
