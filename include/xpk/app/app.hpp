#pragma once

#include "xpk/argv/command.hpp"
#include "xpk/process/runner.hpp"
#include "xpk/process/terminal.hpp"

namespace xpk::app {

/// All of xpk: finds the command in `arguments`, runs it and reports what went wrong. Without a
/// `runner`, it starts real programs.
argv::ExitCode run(const Strings& arguments, const Environment& environment,
                   process::Terminal& terminal, process::Runner* runner = nullptr);

}  // namespace xpk::app
