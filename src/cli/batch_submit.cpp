#include <random>

#include <fmt/format.h>

#include "batch_commands.hpp"
#include "batch_follow.hpp"
#include "local_payload.hpp"
#include "storage_flags.hpp"
#include "waiting.hpp"
#include "workload_rehearsal.hpp"
#include "workload_selection.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/time.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/batch/submit.hpp"
#include "xpk/local/rehearsal.hpp"
#include "xpk/local/running.hpp"
#include "xpk/monitor/watch.hpp"
#include "xpk/pod/local_run.hpp"

namespace xpk::cli {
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

std::string layout_text(const batch::Layout& layout) {
  std::string text =
      fmt::format("{} in {}", count_of(layout.tasks(), "task"), count_of(layout.pods(), "pod"));
  if (layout.tasks_per_pod > 1) text += fmt::format(" of {} containers", layout.tasks_per_pod);
  if (layout.pods_at_once < layout.pods())
    text += fmt::format(", {} at a time", count_of(layout.pods_at_once, "pod"));
  return text;
}

template <bool follows>
struct BatchSubmit {
  TargetOptions target;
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
    if (follows)
      flags.add("--timeout SECONDS", timeout, "Cancel the job after this long, queued or running.");
    bind_sbatch(flags, options);
    cli::bind(flags, options.mounts);
    cli::bind(flags, target);
  }

  batch::Spec make_spec(Session& session) const {
    Problems& problems = session.problems();
    batch::Spec spec = batch::make_spec(problems, options, read_batch_script(problems, options),
                                        session.environment(), session.config().values());
    spec.name =
        session.only_shows() ? batch::assumed_job_name() : batch::job_name(std::random_device()());
    spec.submitter = {.user = local_user(session.environment()), .time = format_time(wall_time())};
    spec.needs.project_number = session.common().project_number;
    return spec;
  }

  ExitCode run(Session& session) const {
    const batch::Spec spec = make_spec(session);
    std::chrono::seconds patience = plan::no_deadline;
    if (timeout)
      patience = std::chrono::seconds(check_number(session.problems(), "--timeout", *timeout, {1}));
    const access::Target named = session.name(target);
    if (follows && named.rehearses())
      session.problems().note("Nothing runs in a rehearsal, so xpk waits only for the scheduler.");
    const auto payload = PayloadBuilder::make(session, named,
                                              {.image = spec.surroundings.image,
                                               .is_image_chosen = options.image.has_value(),
                                               .uses_image = uses_image});
    if (payload) {
      local::check_container_count(
          session.problems(), std::int64_t{spec.layout.pods_at_once} * spec.layout.tasks_per_pod);
    }
    const access::Target cluster = session.begin(named);

    batch::State state = batch::State::assumed(spec);
    const access::Link link = session.connect(cluster, [&](const access::Link& trial) {
      state = batch::observe(session.executor(), trial, spec);
    });
    batch::Submission submission = batch::plan_submission(spec, state, link);
    if (payload && !session.only_shows()) payload->prepare();
    if (payload) pod::fit_for_local_run(submission.objects.job, payload->text());
    for (const std::string& note : submission.notes) session.console().note(note);
    const monitor::Subject subject{
        .link = link, .space = kube::default_namespace, .name = spec.name, .is_job = true};
    if (session.only_shows()) {
      session.console().note("The script would run as " + layout_text(spec.layout) + ".");
      plan::Plan plan = payload ? payload->outline() : plan::Plan();
      plan.then(batch::outline(submission, link.context));
      if (follows && !link.rehearses()) plan.then(monitor::outline_watch(subject));
      session.show(plan);
      return ExitCode::success;
    }
    for (const std::string& note : storage::prepare(session.executor(), submission.mounting))
      session.console().note(note);
    const Json job = batch::submit(session.executor(), submission.objects, link.context);
    return report(session, subject, spec, job, patience);
  }

  static ExitCode report(Session& session, const monitor::Subject& subject, const batch::Spec& spec,
                         const Json& job, std::chrono::seconds patience) {
    const access::Link& link = subject.link;
    Json receipt = {{"name", spec.name},
                    {"cluster", link.cluster},
                    {"tasks", spec.layout.tasks()},
                    {"tasks_per_pod", spec.layout.tasks_per_pod},
                    {"pods", spec.layout.pods()},
                    {"pods_at_once", spec.layout.pods_at_once},
                    {"image", spec.surroundings.image}};
    const std::string text = fmt::format("Job name: {}\nSubmitted to cluster {}: {}.\n", spec.name,
                                         link.cluster, layout_text(spec.layout));
    if (!follows && !link.rehearses()) {
      session.print(receipt, text);
      return ExitCode::success;
    }
    session.console().terminal().write(running_output(session), text);
    if (!link.rehearses())
      return follow_job(session, subject, spec.layout, patience, std::move(receipt));
    return report_rehearsal(session, local::rehearse_job(session.executor(), link.context, job),
                            {"tasks"}, std::move(receipt));
  }
};

}  // namespace

Command batch_submit() {
  return {.name = "batch",
          .summary = "Queue a Slurm batch script.",
          .examples =
              "xpk batch job.sh --cluster demo\n"
              "xpk batch sweep.sh --cluster demo --array 0-99%8 --output /data/%x-%a.out",
          .kind = Command::Kind::changes,
          .declare = declare<BatchSubmit<false>>};
}

Command batch_run() {
  return {.name = "run",
          .summary = "Run a Slurm batch script and print its output. Ctrl-C cancels it.",
          .examples = "xpk run job.sh --cluster demo --timeout 600",
          .kind = Command::Kind::changes,
          .declare = declare<BatchSubmit<true>>};
}

}  // namespace xpk::cli
