#include "batch_commands.hpp"
#include "local_payload.hpp"
#include "storage_flags.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/batch/shell.hpp"
#include "xpk/monitor/control.hpp"
#include "xpk/pod/local_run.hpp"

namespace xpk::cli {
namespace {

struct ShellEnter {
  TargetOptions target;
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
    cli::bind(flags, mounts);
    cli::bind(flags, target);
  }

  static access::Target begin(Session& session, const access::Target& named) {
    if (named.rehearses()) {
      session.problems().add("this local cluster runs no container, so it has no shell",
                             "`xpk cluster create --local --run` makes one that does.");
    }
    if (!session.prints_text() && !session.only_shows()) {
      session.problems().add("--output has no meaning for shell, except in a dry run or a preview");
    }
    return session.begin(named);
  }

  ExitCode run(Session& session) const {
    const auto surroundings =
        batch::Surroundings::of_shell(session.problems(), session.config().values(), image);
    storage::Needs needs = storage::make_needs(session.problems(), mounts, kube::default_namespace);
    needs.project_number = session.common().project_number;
    const access::Target named = session.name(target);
    const auto payload = PayloadBuilder::make(session, named,
                                              {.image = surroundings.image,
                                               .is_image_chosen = image.has_value(),
                                               .uses_image = uses_image});
    const access::Target cluster = begin(session, named);

    batch::Shell shell = batch::Shell::assumed(kube::default_namespace);
    storage::Stock stock = storage::Stock::assumed(needs);
    const access::Link link = session.connect(cluster, [&](const access::Link& trial) {
      shell = batch::Shell::observe(session.executor(), trial.context, kube::default_namespace,
                                    local_user(session.environment()));
      stock = storage::observe(session.executor(), trial, needs);
    });
    const storage::Mounting mounting = storage::plan_mounting(needs, stock, link);
    Json pod = batch::make_shell_pod(shell, surroundings, mounting.mounts);
    if (payload && !session.only_shows()) payload->prepare();
    if (payload) pod::fit_for_local_run(pod, payload->text());
    const plan::Plan start = batch::plan_shell_start(link.context, shell, pod);
    const process::Terminal& terminal = session.console().terminal();
    const plan::Step entry = monitor::exec(
        {.link = link, .space = kube::default_namespace, .name = shell.name}, shell.name,
        batch::shell_container, command.empty() ? surroundings.command : command,
        terminal.echoes_input() && terminal.columns(process::Stream::out));
    if (session.only_shows()) {
      session.show(plan::Plan(mounting.plan).then(start).then(plan::Plan({entry})));
      return ExitCode::success;
    }
    for (const std::string& note : storage::prepare(session.executor(), mounting))
      session.console().note(note);
    for (const std::string& note : start.notes()) session.console().note(note);
    batch::start_shell(session.executor(), link.context, shell, start);
    const int code = session.executor().hand_over(entry);
    if (command.empty()) session.console().say("Your shell stays up. `xpk shell stop` ends it.");
    return static_cast<ExitCode>(code);
  }
};

struct ShellStop {
  TargetOptions target;

  void bind(Flags& flags) { cli::bind(flags, target); }

  ExitCode run(Session& session) const {
    const access::Target cluster = session.begin(target);
    batch::Shell shell = batch::Shell::assumed(kube::default_namespace);
    shell.pod["metadata"]["uid"] = "<UID>";
    const access::Link link = session.connect(cluster, [&](const access::Link& trial) {
      shell = batch::Shell::observe(session.executor(), trial.context, kube::default_namespace,
                                    local_user(session.environment()));
    });
    if (session.carry_out(batch::plan_shell_stop(link.context, shell)) == Session::Verdict::done) {
      session.print({{"name", shell.name}, {"stopped", !shell.pod.is_null()}},
                    shell.pod.is_null() ? "You have no shell in cluster " + link.cluster + ".\n"
                                        : "Stopped your shell " + shell.name + ".\n");
    }
    return ExitCode::success;
  }
};

}  // namespace

std::vector<Command> shell_commands() {
  return {
      {.name = "shell",
       .summary = "Enter your own shell in the cluster, with its storage mounted.",
       .examples = "xpk shell --cluster demo\nxpk shell --cluster demo -- ls /data\nxpk shell stop "
                   "--cluster demo",
       .kind = Command::Kind::changes,
       .declare = declare<ShellEnter>},
      {.name = "shell stop",
       .summary = "Delete your shell. Those of others stay.",
       .examples = "xpk shell stop --cluster demo",
       .kind = Command::Kind::changes,
       .declare = declare<ShellStop>},
  };
}

}  // namespace xpk::cli
