#pragma once

#include "xpk/cli/flags.hpp"
#include "xpk/storage/needs.hpp"

namespace xpk::cli {

/// --storage and --mount, for every command that starts pods.
inline void bind(Flags& flags, storage::MountOptions& options) {
  flags.section("Storage");
  flags.add("--storage STORAGE", options.storages,
            "Mount this attached storage too. Repeat the flag for more.");
  flags.add("--mount SOURCE:/PATH[:ro]", options.mounts,
            "Mount gs://BUCKET[/FOLDER] or pvc://CLAIM, with no attach. Repeat the flag for more.");
}

}  // namespace xpk::cli
