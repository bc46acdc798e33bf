#include "xpk/flow/shell.hpp"

#include "xpk/commands/commands.hpp"

namespace xpk::commands {
namespace {

struct ShellEnter : InTeam<> {
  std::optional<std::string> image;
  bool uses_image = false;
  storage::MountOptions mounts;
  Strings command;

  void bind(Flags& flags) {
    flags.section("Shell");
    flags
        .add("COMMAND", command,
             "A program and its arguments, after --. Else the setting shell-interactive-command, "
             "or /bin/sh.")
        .is_trailing = true;
    flags.add("--docker-image IMAGE", image,
              "For a new shell. Else the setting shell-image, or busybox:1.28.");
    bind_use_image(flags, uses_image);
    commands::bind(flags, mounts);
    InTeam::bind(flags);
  }

  ExitCode run(Session& session) const {
    Problems& problems = session.problems();
    flow::Backend& backend = session.choose(target);
    flow::ShellRequest request{
        .surroundings = batch::Surroundings::of_shell(problems, session.config().values(), image),
        .needs = storage::make_needs(problems, mounts, backend.target().space),
        .command = command,
        .is_on_a_terminal = session.is_interactive()};
    request.needs.project_number = session.common().project_number;
    request.payload = {.image = request.surroundings.image,
                       .is_image_chosen = image.has_value(),
                       .uses_image = uses_image};
    request.needs.is_of_a_team = !backend.target().team.empty();
    backend.check_and_adapt(problems, request.payload);
    if (!backend.abilities().runs_pods) {
      problems.add("this local cluster runs no container, so it has no shell",
                   "Repeat the command that made it with --run.");
    }
    if (!session.prints_text())
      session.refuse_output("--output has no meaning for shell, except in a dry run or a preview");
    const int code = flow::enter_shell(session.run(), session.begin(backend), request);
    if (command.empty()) session.console().say("Your shell stays up. `xpk shell stop` ends it.");
    return static_cast<ExitCode>(code);
  }
};

struct ShellStop : InTeam<> {
  ExitCode run(Session& session) const {
    flow::Backend& backend = session.begin(target);
    const batch::Shell shell = flow::stop_shell(session.run(), backend, backend.target().space);
    session.print({{"name", shell.name}, {"stopped", !shell.pod.is_null()}},
                  shell.pod.is_null()
                      ? "You have no shell in cluster " + backend.target().cluster + ".\n"
                      : "Stopped your shell " + shell.name + ".\n");
    return ExitCode::success;
  }
};

}  // namespace

Commands shell_commands() {
  return {
      {.name = "shell",
       .summary = "Enter your own shell in the cluster, with its storage mounted.",
       .examples = "xpk shell --cluster demo\nxpk shell --cluster demo -- ls /data\nxpk shell stop "
                   "--cluster demo",
       .handler = argv::changes<ShellEnter>},
      {.name = "shell stop",
       .summary = "Delete your shell. Those of others stay.",
       .examples = "xpk shell stop --cluster demo",
       .handler = argv::changes<ShellStop>},
  };
}

}  // namespace xpk::commands
