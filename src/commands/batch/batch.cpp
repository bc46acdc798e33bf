#include <random>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/time.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/results.hpp"
#include "xpk/flow/jobs.hpp"

namespace xpk::commands {
namespace {

void bind_sbatch(Flags& flags, batch::Options& options) {
  flags.section("Options of sbatch. A flag beats its variable, and that beats the script");
  for (const batch::Option& option : batch::sbatch_options()) {
    const std::string name(option.name);
    std::string help(option.help);
    if (!option.variable.empty()) help += fmt::format(" [{}]", option.variable);
    Flag& flag = option.placeholder.empty()
                     ? flags.add("--" + name, options.sbatch_switches[name], help)
                     : flags.add(fmt::format("--{} {}", name, option.placeholder),
                                 options.sbatch[name], help);
    if (option.letter != 0) flag.aliases = {{'-', option.letter}};
  }
}

batch::Script read_batch_script(Problems& problems, const batch::Options& options) {
  try {
    return batch::Script::parse(problems, options.script, read_text_file(options.script),
                                options.ignores_unknown);
  } catch (const Error& error) {
    problems.add(error);
    return {};
  }
}

ExitCode report_end(Session& session, const flow::JobEnd& end, Json receipt) {
  using enum flow::Waited::Outcome;
  const kube::Workload job = end.waited.status.summary();
  const Verdict verdict = Verdict::of(end.waited);
  receipt.update({{"state", kube::name_of(job.state)},
                  {"message", job.message},
                  {"outcome", verdict.outcome},
                  {"failed_tasks", Json::array()}});
  Strings causes;
  for (const auto& [id, code, reason] : end.failed_tasks) {
    receipt["failed_tasks"].push_back({{"id", id}, {"exit_code", code}, {"reason", reason}});
    const bool says_more = !reason.empty() && reason != "Error";
    causes.push_back(
        fmt::format("task {} exited with {}{}", id, code, says_more ? " (" + reason + ")" : ""));
  }
  const std::map<flow::Waited::Outcome, std::string> predicates = {
      {succeeded, "succeeded."},
      {failed, "failed: " + (causes.empty() ? job.message : some_of(causes) + ".")},
      {deleted, "was cancelled."},
      {timed_out, fmt::format("was still {} after {}, and is cancelled.", kube::name_of(job.state),
                              describe(end.waited.timeout))},
      {unread, "goes on, but nothing reads its output any more."}};
  session.console().say(
      fmt::format("Job {} {}", job.name, one_line(predicates.at(end.waited.outcome))));
  session.print(receipt, "");
  return verdict.code;
}

template <bool follows>
struct BatchSubmit : InTeam<> {
  batch::Options options;
  bool uses_image = false;
  std::optional<std::string> timeout;

  void bind(Flags& flags) {
    flags.section("Job");
    flags.add("SCRIPT", options.script, "The batch script. It runs once in each task's container.");
    flags.add("ARGUMENT", options.arguments,
              "For the script. Put -- before any that starts with a dash.");
    flags
        .add("--ignore-unknown-flags", options.ignores_unknown,
             "Go on without the directives and Slurm programs that xpk does not support.")
        .is_negatable = true;
    flags.add("--docker-image IMAGE", options.image,
              "It needs bash. Else the setting batch-image, or ubuntu:22.04.");
    bind_use_image(flags, uses_image);
    bind_priority(flags, options.priority);
    flags.add("--device-type DEVICE_TYPE", options.device_type,
              "The pool to run in. Else the first that has what the job asks for.");
    if (follows)
      flags.add("--timeout SECONDS", timeout, "Cancel the job after this long, queued or running.");
    bind_sbatch(flags, options);
    commands::bind(flags, options.mounts);
    InTeam::bind(flags);
  }

  batch::Spec make_spec(Session& session, const access::Target& named) {
    options.space = named.space;
    Problems& problems = session.problems();
    batch::Spec spec = batch::make_spec(problems, options, read_batch_script(problems, options),
                                        session.environment(), session.config().values());
    spec.name = session.run().produce({}, batch::assumed_job_name(),
                                      [] { return batch::job_name(std::random_device()()); });
    spec.gate.hold.gate = flow::new_gate_id(session.run(), spec.name);
    spec.submitter = {.user = session.environment().user(), .time = format_time(wall_time())};
    spec.needs.is_of_a_team = !named.team.empty();
    spec.needs.project_number = session.common().project_number;
    return spec;
  }

  ExitCode run(Session& session) {
    flow::Backend& backend = session.choose(target);
    const batch::Spec spec = make_spec(session, backend.target());
    std::chrono::seconds patience = plan::no_deadline;
    if (timeout)
      patience = std::chrono::seconds(check_number(session.problems(), "--timeout", *timeout, {1}));
    if (follows && !backend.abilities().runs_pods)
      session.problems().note("Nothing runs in a rehearsal, so xpk waits only for the scheduler.");
    flow::PayloadRequest payload{
        .image = spec.surroundings.image,
        .is_image_chosen = options.image.has_value(),
        .uses_image = uses_image,
        .containers = std::int64_t{spec.layout.pods_at_once} * spec.layout.tasks_per_pod};
    backend.check_and_adapt(session.problems(), payload);
    const flow::Submitted job =
        flow::submit_job(session.run(), session.begin(backend), spec, payload);

    Json receipt = {{"name", spec.name},
                    {"cluster", job.subject.link.cluster},
                    {"tasks", spec.layout.tasks()},
                    {"tasks_per_pod", spec.layout.tasks_per_pod},
                    {"pods", spec.layout.pods()},
                    {"pods_at_once", spec.layout.pods_at_once},
                    {"image", spec.surroundings.image}};
    const std::string text =
        fmt::format("Job name: {}\nSubmitted to cluster {}: {}.\n{}", spec.name,
                    job.subject.link.cluster, spec.layout.text(), text_of_hold(job.hold));
    if (!follows && !job.rehearsal) {
      session.print(receipt, text);
      return ExitCode::success;
    }
    session.print_at_once(text);
    if (job.rehearsal)
      return report_rehearsal(session, *job.rehearsal, {"tasks"}, std::move(receipt));
    LogPrinter printer(session, session.running_output());
    return report_end(
        session,
        flow::follow_job(session.run(), job.subject, spec.layout, patience, printer.opener()),
        std::move(receipt));
  }
};

}  // namespace

Commands batch_commands() {
  return {
      {.name = "batch",
       .summary = "Queue a Slurm batch script.",
       .examples = "xpk batch job.sh --cluster demo\n"
                   "xpk batch sweep.sh --cluster demo --array 0-99%8 --output /data/%x-%a.out",
       .handler = argv::changes<BatchSubmit<false>>},
      {.name = "run",
       .summary = "Run a Slurm batch script and print its output. Ctrl-C cancels it.",
       .examples = "xpk run job.sh --cluster demo --timeout 600",
       .handler = argv::changes<BatchSubmit<true>>},
  };
}

}  // namespace xpk::commands
