#pragma once

#include "xpk/cli/command.hpp"

namespace xpk::cli {

/// The command that the first arguments name. Where they end, or ask for help, the rest is null.
struct Route {
  const Group* group = nullptr;
  const Command* command = nullptr;

  /// Takes its words out of `arguments`. Throws Error if they are unknown.
  static Route take_from(Strings& arguments, std::span<const Group> groups);
};

}  // namespace xpk::cli
