#pragma once

#include "xpk/base/environment.hpp"
#include "xpk/cli/command.hpp"
#include "xpk/process/terminal.hpp"

namespace xpk::cli {

/// All of xpk: finds the command in `arguments`, runs it and reports what went wrong.
ExitCode run(const Strings& arguments, const Environment& environment, process::Terminal& terminal);

}  // namespace xpk::cli
