#pragma once

#include "xpk/storage/record.hpp"

namespace xpk::commands {

/// As `storage list` prints it.
inline Json storage_item(const storage::Record& record) {
  return {{"name", record.name},
          {"type", record.type},
          {"auto_mount", record.auto_mount},
          {"mount_point", record.mount_point},
          {"readonly", record.readonly},
          {"manifest", record.manifest},
          {"pv", record.volume},
          {"pvc", record.claim}};
}

}  // namespace xpk::commands
