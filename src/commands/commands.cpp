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
  // In the order of the first help. A group without a summary has that of its first command.
  constexpr auto jobs = "Run jobs";
  constexpr auto watching = "See what goes on";
  constexpr auto clusters = "Make and share clusters";
  constexpr auto choosing = "Choose hardware";
  constexpr auto setting_up = "Set xpk up";
  std::vector<argv::Group> groups = {
      {"init", "", {}, jobs},
      {"try",
       "To test a job before it costs anything: runs it on this machine's CPU, as if on the "
       "hardware that you name.",
       {},
       jobs},
      {"workload", "To train: runs one command on every VM of some slices of a cluster.", {}, jobs},
      {"batch", "If you have a Slurm script: queues it on a cluster.", {}, jobs},
      {"run", "", {}, jobs},
      {"job", "Look after batch jobs.", {}, jobs},
      {"shell", "", {}, jobs},
      {"top", "", {}, watching},
      {"info", "", {}, watching},
      {"inspector", "", {}, watching},
      {"cluster", "Make, change and delete clusters.", {}, clusters},
      {"pool", "Give a cluster more kinds of hardware.", {}, clusters},
      {"team", "Share a cluster among teams.", {}, clusters},
      {"storage", "Give workloads buckets, file systems and disks.", {}, clusters},
      {"kind", "Run containers on this machine.", {}, clusters},
      {"devices", "Look hardware up.", {}, choosing},
      {"capacity", "", {}, choosing},
      {"topology", "See a slice's mesh before paying for it.", {}, choosing},
      {"config", "Store defaults.", {}, setting_up},
      {"doctor", "", {}, setting_up},
      {"completion", "", {}, setting_up},
      {"version", "", {}, setting_up},
  };
  for (const Command& command : all_commands()) {
    const auto group =
        std::ranges::find(groups, split(command.name, ' ').front(), &argv::Group::name);
    if (group == groups.end()) throw std::logic_error("no group for " + std::string(command.name));
    if (group->summary.empty()) group->summary = command.summary;
    group->commands.push_back(command);
  }
  return {std::move(groups),
          [&common](const Command& command) { return declare_flags(command, common); }};
}

}  // namespace xpk::commands
