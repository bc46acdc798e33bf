#pragma once

#include "xpk/cli/command.hpp"

/// The commands, each defined in the file of its name.
namespace xpk::cli {

Command cluster_create();
Command cluster_create_pathways();
Command cluster_create_ray();
Command cluster_adapt();
Command cluster_list();
Command cluster_describe();
Command cluster_cacheimage();
Command cluster_delete();

Command workload_create();
Command workload_create_pathways();
Command workload_list();
Command workload_describe();
Command workload_logs();
Command workload_wait();
Command workload_exec();
Command workload_suspend();
Command workload_resume();
Command workload_delete();
Command try_workload();
Command info();
Command inspector();

std::vector<Command> storage_commands();
std::vector<Command> batch_commands();
std::vector<Command> device_commands();
std::vector<Command> topology_commands();
std::vector<Command> config_commands();
Command doctor();
Command completion();
Command version();

}  // namespace xpk::cli
