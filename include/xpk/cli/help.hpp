#pragma once

#include <span>
#include <string>

#include "xpk/cli/command.hpp"
#include "xpk/process/terminal.hpp"

/// Help for standard output, wrapped to the width of the terminal.
namespace xpk::cli {

/// Lists `commands`: those of one group, such as "cluster", or all if `group` is empty.
std::string help_for_group(const process::Terminal& terminal, std::string_view group,
                           std::span<const Command> commands);

std::string help_for_command(const process::Terminal& terminal, const Command& command,
                             const Flags& flags);

}  // namespace xpk::cli
