#pragma once

#include "xpk/commands/session.hpp"

/// What a user can type. Each noun has a folder. A command binds its flags, checks them, calls a
/// flow and prints the result.
namespace xpk::commands {

/// Every command, in the order of the help.
std::vector<Command> all_commands();
/// The same in groups. Their common flags go to `common`.
argv::Menu make_menu(CommonOptions& common);

/// What the placeholder of `flag` says that its value can be. `typed` has the flags before it.
Strings values_for(const Flag& flag, std::string_view start, std::span<const argv::Setting> typed,
                   Session& session);

/// The commands of each file, in the order of the help.
using Commands = std::vector<Command>;
Commands cluster_create_commands();
Commands cluster_commands();
Commands cluster_upkeep_commands();
Commands pool_commands();
Commands team_commands();
Commands workload_create_commands();
Commands workload_commands();
Commands workload_reach_commands();
Commands workload_history_commands();
Commands init_commands();
Commands try_commands();
Commands top_commands();
Commands diagnose_commands();
Commands storage_attach_commands();
Commands storage_commands();
Commands batch_commands();
Commands job_commands();
Commands shell_commands();
Commands kind_commands();
Commands device_commands();
Commands capacity_commands();
Commands topology_commands();
Commands config_commands();
Commands about_commands();

}  // namespace xpk::commands
