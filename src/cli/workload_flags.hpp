#pragma once

#include "xpk/cli/flags.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::cli {

/// What to submit, as `workload create` and `try` are told it.
struct WorkloadOptions {
  workload::Options workload{};
  bool uses_image = false;
  std::string manifest_file{};

  /// The flags that come first in the help: the name, the command and the patches.
  void bind_essentials(Flags& flags, std::string name_help);
  void bind_the_rest(Flags& flags);
};

}  // namespace xpk::cli
