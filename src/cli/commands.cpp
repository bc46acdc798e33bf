#include "commands.hpp"

namespace xpk::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands = {
      cluster_create(),
      cluster_create_pathways(),
      cluster_create_ray(),
      cluster_adapt(),
      cluster_list(),
      cluster_describe(),
      cluster_cacheimage(),
      cluster_delete(),
      workload_create(),
      workload_create_pathways(),
      workload_list(),
      workload_describe(),
      workload_logs(),
      workload_wait(),
      workload_exec(),
      workload_suspend(),
      workload_resume(),
      workload_delete(),
      info(),
      inspector(),
      doctor(),
  };
  append(commands, storage_commands());
  append(commands, batch_commands());
  append(commands, device_commands());
  append(commands, topology_commands());
  append(commands, config_commands());
  commands.push_back(version());
  return commands;
}

}  // namespace xpk::cli
