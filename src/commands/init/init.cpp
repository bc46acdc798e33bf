#include <fmt/format.h>

#include "xpk/commands/commands.hpp"
#include "xpk/workload/starter.hpp"

namespace xpk::commands {
namespace {

struct Init {
  hardware::DeviceOptions device;
  std::string command;

  void bind(Flags& flags) {
    flags.section("Workload");
    flags.add("--command TEXT", command,
              "What bash runs on every VM. Else a script of the folder.");
    commands::bind(flags, device);
  }

  ExitCode run(Session& session) {
    namespace fs = std::filesystem;
    const bool has_hardware = !(device.tpu_type + device.device_type).empty();
    if (!has_hardware) device.tpu_type = "v5p-8";
    const auto hardware = hardware::check_device(session.problems(), device);
    if (!is_text(command)) session.problems().add("--command is not UTF-8 text");
    session.begin();
    workload::Starter starter{.folder_name = fs::current_path().filename(),
                              .files = {},
                              .device = hardware->name,
                              .command = command};
    for (const fs::directory_entry& entry : fs::directory_iterator("."))
      starter.files.push_back(entry.path().filename());

    plan::Plan plan;
    Json result = {{"written", Json::array()}, {"kept", Json::array()}};
    std::string text;
    for (const auto& [name, content] :
         {std::pair<std::string, std::string>(workload::starter_spec_name, starter.spec()),
          {".dockerignore", workload::Starter::dockerignore()}}) {
      const bool exists = has(starter.files, name);
      result[exists ? "kept" : "written"].push_back(name);
      text += exists ? name + " exists, and is left as it is.\n" : "Wrote " + name + ".\n";
      if (!exists)
        plan.add({.title = "Write " + name,
                  .action = plan::WriteFile{.path = name, .content = content},
                  .effect = plan::Effect::add});
    }
    if ((has_hardware || !command.empty()) && has(starter.files, workload::starter_spec_name))
      session.console().note("Flags change nothing in a spec that exists.");
    session.run().execute(plan, plan::Progress::Style::quiet);
    const std::string next = fmt::format("xpk try --file {}", workload::starter_spec_name);
    result["next"] = next;
    session.print(result, fmt::format("{}To run it on this machine:\n{}\n", text, next));
    return ExitCode::success;
  }
};

}  // namespace

Commands init_commands() {
  return {{.name = "init",
           .summary = "Write a spec and a .dockerignore that make a job of this folder.",
           .examples = "xpk init\nxpk init --tpu-type v6e-8 --command 'python3 train.py'",
           .handler = argv::changes<Init>}};
}

}  // namespace xpk::commands
