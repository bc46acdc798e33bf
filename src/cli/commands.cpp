#include "commands.hpp"

#include <array>

namespace xpk::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands = {
      cluster_create(),     cluster_create_pathways(),
      cluster_create_ray(), cluster_adapt(),
      cluster_list(),       cluster_describe(),
      cluster_cacheimage(), cluster_delete(),
      workload_create(),    workload_create_pathways(),
      workload_list(),      workload_describe(),
      workload_logs(),      workload_wait(),
      workload_exec(),      workload_suspend(),
      workload_resume(),    workload_delete(),
      try_workload(),       info(),
      inspector(),          doctor(),
  };
  append(commands, storage_commands());
  append(commands, batch_commands());
  append(commands, device_commands());
  append(commands, topology_commands());
  append(commands, config_commands());
  append(commands, {completion(), version()});
  return commands;
}

std::vector<Group> all_groups() {
  // A group without an entry has the summary of its first command.
  static constexpr auto summaries = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"cluster", "Make, change and delete clusters."},
      {"workload", "Run and follow training jobs."},
      {"storage", "Give workloads buckets, file systems and disks."},
      {"job", "Look after batch jobs."},
      {"kind", "Run containers on this machine."},
      {"devices", "Look hardware up."},
      {"topology", "See a slice's mesh before paying for it."},
      {"config", "Store defaults."},
  });
  std::vector<Group> groups;
  for (const Command& command : all_commands()) {
    const std::string_view name = split(command.name, ' ').front();
    if (groups.empty() || groups.back().name != name) {
      const auto* entry =
          std::ranges::find(summaries, name, &decltype(summaries)::value_type::first);
      groups.push_back({name, entry == summaries.end() ? command.summary : entry->second, {}});
    }
    groups.back().commands.push_back(command);
  }
  return groups;
}

}  // namespace xpk::cli
