#include "commands.hpp"
#include "workload_subject.hpp"
#include "xpk/monitor/control.hpp"

namespace xpk::cli {
namespace {

struct WorkloadExec {
  NamedWorkload workload;
  monitor::PodOptions pod;
  Strings command;

  void bind(Flags& flags) {
    workload.bind(flags);
    flags.add("COMMAND", command, "A program and its arguments, after --. Else bash.").is_trailing =
        true;
    cli::bind(flags, pod);
  }

  ExitCode run(Session& session) {
    if (command.empty()) command = {"bash"};
    if (!session.prints_text() && !session.is_dry_run()) {
      session.problems().add("--output has no meaning for exec, except in a dry run",
                             "The output is the command's own. Put its arguments after --.");
    }
    monitor::PodChoice choice = monitor::PodChoice::check(session.problems(), pod);
    const auto [subject, status] = workload.find(session);
    const process::Terminal& terminal = session.console().terminal();
    const bool on_a_terminal = terminal.echoes_input() && terminal.columns(process::Stream::out);
    if (!status) {
      plan::Plan plan = monitor::outline_status(subject);
      plan.add(kube::get_page(subject.link.context, monitor::pod_collection(subject, choice)));
      const std::string container = pod.container.empty() ? "<CONTAINER>" : pod.container;
      session.show(plan.then(
          plan::Plan({monitor::exec(subject, "<POD>", container, command, on_a_terminal)})));
      return ExitCode::success;
    }
    choice = choice.within(status->jobset);
    const std::vector<monitor::Pod> pods =
        monitor::read_pods(session.executor(), subject, status->jobset, choice);
    const std::string name = monitor::running_pod(*status, pods, choice).name;
    return static_cast<ExitCode>(session.executor().hand_over(
        monitor::exec(subject, name, choice.container, command, on_a_terminal)));
  }
};

}  // namespace

Command workload_exec() {
  return {.name = "workload exec",
          .summary = "Open a shell in a running worker, or run a command there.",
          .examples =
              "xpk workload exec train --cluster demo\n"
              "xpk workload exec train --cluster demo --worker 3 -- ls -l /tmp",
          .kind = Command::Kind::reads,
          .declare = declare<WorkloadExec>};
}

}  // namespace xpk::cli
