#pragma once

#include <map>
#include <span>

#include "xpk/argv/flags.hpp"

namespace xpk::commands {

/// Makes the commands that xpk suggests lead to the cluster that the user has named.
///
/// A command between backticks must run as it stands. One that needs flags which only the user
/// knows is named with --help.
class Hints {
 public:
  Hints() = default;
  explicit Hints(std::span<const argv::Setting> typed);

  /// As if the user had typed it. An empty value takes the flag away.
  void set(const std::string& flag, const std::string& value);

  /// "xpk workload list" with those of the user's flags that it takes. A command that names a
  /// cluster stays as it is, and so does one that could change more than the hint says.
  std::string command(std::string_view line) const;

  /// The same for each `xpk ...` in a text.
  std::string completed(std::string_view text) const;

 private:
  std::map<std::string, std::string> flags_;  ///< By name, as they are to be typed.
  std::string device_;                        ///< What TYPE stands for.
};

}  // namespace xpk::commands
