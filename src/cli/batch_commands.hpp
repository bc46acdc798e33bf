#pragma once

#include "xpk/cli/session.hpp"

/// The commands for people who come from Slurm, and what they share.
namespace xpk::cli {

Command batch_submit();
Command batch_run();
std::vector<Command> job_commands();
std::vector<Command> shell_commands();
std::vector<Command> kind_commands();

/// The user's name on this machine.
std::string local_user(const Environment& environment);

}  // namespace xpk::cli
