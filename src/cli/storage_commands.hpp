#pragma once

#include "xpk/cli/command.hpp"
#include "xpk/storage/record.hpp"

namespace xpk::cli {

Command storage_attach();
Command storage_create();
Command storage_detach();
Command storage_delete();

/// As `storage list` prints it.
Json storage_item(const storage::Record& record);

}  // namespace xpk::cli
