#include "xpk/commands/commands.hpp"

#include <array>

namespace xpk::commands {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const auto some : {cluster_create_commands,
                          cluster_commands,
                          cluster_upkeep_commands,
                          pool_commands,
                          team_commands,
                          workload_create_commands,
                          workload_commands,
                          workload_reach_commands,
                          workload_history_commands,
                          init_commands,
                          try_commands,
                          top_commands,
                          diagnose_commands,
                          storage_attach_commands,
                          storage_commands,
                          batch_commands,
                          job_commands,
                          shell_commands,
                          kind_commands,
                          device_commands,
                          capacity_commands,
                          topology_commands,
                          config_commands,
                          about_commands})
    append(commands, some());
  return commands;
}

argv::Menu make_menu(CommonOptions& common) {
  // A group without an entry has the summary of its first command.
  static constexpr auto summaries = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"cluster", "Make, change and delete clusters."},
      {"pool", "Give a cluster more kinds of hardware."},
      {"team", "Share a cluster among teams."},
      {"workload", "Run and follow training jobs."},
      {"storage", "Give workloads buckets, file systems and disks."},
      {"job", "Look after batch jobs."},
      {"kind", "Run containers on this machine."},
      {"devices", "Look hardware up."},
      {"topology", "See a slice's mesh before paying for it."},
      {"config", "Store defaults."},
  });
  std::vector<argv::Group> groups;
  for (const Command& command : all_commands()) {
    const std::string_view name = split(command.name, ' ').front();
    auto group = std::ranges::find(groups, name, &argv::Group::name);
    if (group == groups.end()) {
      const auto* entry =
          std::ranges::find(summaries, name, &decltype(summaries)::value_type::first);
      group = groups.insert(group,
                            {name, entry == summaries.end() ? command.summary : entry->second, {}});
    }
    group->commands.push_back(command);
  }
  return {std::move(groups),
          [&common](const Command& command) { return declare_flags(command, common); }};
}

}  // namespace xpk::commands
