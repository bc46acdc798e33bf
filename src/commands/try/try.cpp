#include <fmt/format.h>

#include "xpk/backend/local/local.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/workload/request.hpp"
#include "xpk/flow/try_out.hpp"

namespace xpk::commands {
namespace {

constexpr auto try_name = "try";

struct Try {
  WorkloadOptions options;
  Strings words;
  WaitOptions waiting;
  Choice unused_target;
  bool is_told_to_wait = false;

  void bind(Flags& flags) {
    options.bind_essentials(flags, "Its name. Else try.");
    Flag& command = flags.add("COMMAND", words, "A program and its arguments, after --.");
    command.is_trailing = true;
    flags.make_rivals({"--command", "COMMAND"});
    waiting.bind(flags);
    options.bind_the_rest(flags);

    flags.cloud_section("Taken so that a line of `workload create` can stay as it is");
    flags.add("--cluster CLUSTER", unused_target.cluster,
              "No effect: it has a cluster of its own.");
    flags.add("--context CONTEXT", unused_target.context, "The same.");
    flags.add("--team TEAM", unused_target.team, "The same.");
    flags.add("--namespace NAME", unused_target.space, "The same.").aliases = {"-n"};
    flags.add("--kind-cluster", unused_target.is_kind, "The same.").is_negatable = true;
    flags.section("Taken so that a line of `workload create` can stay as it is");
    flags.add("--local", unused_target.is_local, "It always runs on this machine.");
    flags.add("--wait", is_told_to_wait, "It always waits.");
    flags.add("--follow", is_told_to_wait, "It always prints the log of the first worker.");
  }

  /// Fills in what the command leaves out, and drops what its cluster cannot have.
  void complete(Problems& problems) {
    workload::Options& typed = options.workload;
    if (!typed.name) typed.name = try_name;
    if (!words.empty() && typed.command) {
      problems.add("two commands are given, with --command and after --", "Give only one.");
    } else if (!words.empty()) {
      typed.command = shell_join(words);
    } else if (!typed.command) {
      problems.add("no command is given",
                   "Put it after --: xpk try --tpu-type v5p-8 -- python3 train.py");
      typed.command = "true";  // Else it would be missed twice.
    }
    if (!std::exchange(typed.after, {}).empty())
      problems.note("--after has no effect: the cluster of a try has no other job.");
    const std::string usual = queueing::QueueRef().name;
    if (std::exchange(typed.queue.name, usual) != usual)
      problems.note("The cluster of a try has only the default queue, and uses that.");
  }

  ExitCode run(Session& session) {
    complete(session.problems());
    backend::local::Temporary cluster(session.run(), try_name);
    flow::WorkloadRequest request = options.check(session, cluster);
    if (request.spec.sweep) session.problems().note("A try runs only the first member of a sweep.");
    request.spec.keep_to_first_member();
    request.spec.gate = {};
    const std::chrono::seconds timeout = waiting.check(session);
    LogPrinter printer(session, session.running_output());
    const flow::Tried tried =
        flow::try_out(session.run(), session.begin(cluster), request, timeout, printer.opener());

    const Verdict verdict = Verdict::of(tried.waited);
    Json document = Receipt::of(session, request.spec, tried.submitted).document;
    document.update(verdict.document);
    if (tried.failure)
      document["first_failure"] = monitor::as_json(*tried.failure)["first_failure"];
    session.print(document, "");
    if (tried.failure && tried.failure->first_failure && tried.failure->first_failure->container) {
      const auto& [pod, container] = *tried.failure->first_failure;
      session.console().say(fmt::format("Worker {} of slice {} exited with code {}.{}", pod.worker,
                                        pod.slice, *container->exit_code,
                                        tried.last_lines ? " Its last lines:" : ""));
      session.terminal().err(tried.last_lines.value_or(""));
    }
    if (verdict.code == ExitCode::timed_out) {
      session.console().say(
          fmt::format("Workload {} is stopped after {}.", request.spec.name, describe(timeout)));
    } else if (verdict.code != ExitCode::failure) {  // Else nothing reads the output any more.
      session.console().say(verdict.sentence);
    }
    return verdict.code;
  }
};

}  // namespace

Commands try_commands() {
  return {
      {.name = "try",
       .summary = "Run a training job on this machine's CPU, as if on the hardware that you name.",
       .examples =
           "xpk try --tpu-type v5p-16 --num-slices 2 -- python3 train.py\n"
           "xpk try --tpu-type v6e-8 --base-docker-image python:3.12 --use-image -- python3 "
           "train.py",
       .handler = argv::creates<Try>,
       .takes_specs_of = "workload create"},
  };
}

}  // namespace xpk::commands
