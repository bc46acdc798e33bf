#include <fmt/format.h>

#include "commands.hpp"
#include "local_cluster.hpp"
#include "log_printer.hpp"
#include "waiting.hpp"
#include "workload_submitter.hpp"
#include "xpk/local/control_plane.hpp"
#include "xpk/local/temporary.hpp"
#include "xpk/monitor/describe.hpp"

namespace xpk::cli {
namespace {

constexpr auto try_name = "try";

/// The smallest cluster that takes the workload.
cluster::Spec cluster_for(const workload::Spec& spec, const Environment& environment) {
  cluster::Options options{.scope = cluster::Scope::local,
                           .device = {.device_type = spec.device.name}};
  if (spec.device.kind == hardware::Kind::gpu) {
    options.num_nodes = std::to_string(spec.vms());
  } else {
    options.num_slices = std::to_string(spec.slices);
  }
  Problems problems;
  cluster::Spec result = cluster::make_spec(problems, try_name, options, environment);
  problems.raise(Fault::usage);
  return result;
}

/// Names the worker that failed first, and prints the end of its log unless that has been shown.
void explain_failure(Session& session, const monitor::Subject& subject, Json& document) {
  plan::Executor& executor = session.executor();
  const std::optional<monitor::Status> status = monitor::read_status(executor, subject);
  if (!status) return;
  const monitor::Description description = monitor::describe(
      monitor::read_evidence(executor, subject, *status, monitor::Rivals::if_few));
  document["first_failure"] = monitor::as_json(description)["first_failure"];
  if (!description.first_failure || !description.first_failure->container) return;

  constexpr int last_lines = 30;
  const monitor::Pod& pod = description.first_failure->pod;
  const monitor::Container& container = *description.first_failure->container;
  const bool is_shown =
      pod.slice == 0 && pod.worker == 0 &&
      container.name == monitor::PodChoice::first_worker().within(status->jobset).container;
  session.console().say(fmt::format("Worker {} of slice {} exited with code {}.{}", pod.worker,
                                    pod.slice, *container.exit_code,
                                    is_shown ? "" : " Its last lines:"));
  if (is_shown) return;
  const monitor::PodChoice choice = {.container = container.name, .is_one_pod = true};
  LogPrinter printer(session, choice, process::Stream::err);
  monitor::LogReader(subject, choice, last_lines, printer.sink()).read(executor, {&pod, 1});
}

struct Try {
  WorkloadOptions options;
  Strings words;
  WaitOptions waiting;
  TargetOptions unused_target;
  bool is_told_to_wait = false;

  void bind(Flags& flags) {
    options.bind_essentials(flags, "Its name. Else try.");
    Flag& command = flags.add("COMMAND", words, "A program and its arguments, after --.");
    command.is_trailing = true;
    flags.exclusive({"--command", "COMMAND"});
    waiting.bind(flags);
    options.bind_the_rest(flags);

    flags.cloud_section("Taken so that a line of `workload create` can stay as it is");
    flags.add("--cluster CLUSTER", unused_target.cluster,
              "No effect: it has a cluster of its own.");
    flags.add("--context CONTEXT", unused_target.context, "The same.");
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
    const workload::Options usual;
    if (typed.queue.space != usual.queue.space || typed.queue.name != usual.queue.name)
      problems.note(
          "The cluster of `xpk try` has only the default namespace and queue, and uses those.");
    typed.queue.space = usual.queue.space;
    typed.queue.name = usual.queue.name;
  }

  ExitCode run(Session& session) {
    complete(session.problems());
    session.leave_kubectl_files_alone();
    local::Site site = local::TemporarySite::choose(session.environment(), try_name);
    if (session.only_shows()) site.folder.replace_filename("<CLUSTER>");
    const access::Target target{.cluster = site.name,
                                .context = site.context().name,
                                .is_local = true,
                                .kubeconfig = site.context().kubeconfig,
                                .agent_folder = site.folder};
    Submitter submitter(session, options, {}, target);
    const std::chrono::seconds timeout = waiting.check(session);
    session.begin_locally();
    const cluster::Spec cluster = cluster_for(submitter.spec(), session.environment());
    const access::Link link = access::Link::assumed(target);
    submitter.assume(site.name);
    submitter.make_plan(link);  // What no cluster could run is refused before one is made.
    if (session.only_shows()) {
      session.show(outline_running_cluster(site, cluster)
                       .then(submitter.outline(link))
                       .then(monitor::outline_watch(submitter.subject_on(link)))
                       .then(local::plan_teardown(site, "")));
      return ExitCode::success;
    }

    session.executor();  // From here on Ctrl-C is an error, which removes the cluster on its way.
    const local::TemporarySite temporary(site);
    session.console().say(
        fmt::format("Starting {} on this machine.", cluster.device.amount(cluster.vms())));
    try {
      start_running_cluster(session, site, cluster);
      return run_on(session, link, submitter, timeout);
    } catch (const Error& error) {
      if (error.fault() != Fault::interrupted) throw;
      throw Error(Fault::interrupted, "interrupted", "The workload and its cluster are removed.");
    }
  }

  static ExitCode run_on(Session& session, const access::Link& link, Submitter& submitter,
                         std::chrono::seconds timeout) {
    submitter.observe(link);
    submitter.check(link);
    Json document = submitter.submit(link).value().document;
    const monitor::Subject subject = submitter.subject_on(link);
    constexpr std::chrono::seconds patience(3);  // No one can give this cluster what a pod lacks.
    const WaitResult result = see_through(session, subject, timeout, /*follows=*/true, patience);
    document.update(result.json());
    if (result.code == ExitCode::unsuccessful) explain_failure(session, subject, document);
    if (result.code == ExitCode::timed_out) {
      session.console().say(
          fmt::format("Workload {} is stopped after {}.", subject.name, describe(timeout)));
    } else if (result.code != ExitCode::failure) {  // Else nothing reads the output any more.
      session.console().say(result.sentence);
    }
    session.print(document, "");
    return result.code;
  }
};

}  // namespace

Command try_workload() {
  return {
      .name = "try",
      .summary = "Run a training job on this machine's CPU, as if on the hardware that you name.",
      .examples =
          "xpk try --tpu-type v5p-16 --num-slices 2 -- python3 train.py\n"
          "xpk try --tpu-type v6e-8 --base-docker-image python:3.12 --use-image -- python3 "
          "train.py",
      .kind = Command::Kind::creates,
      .declare = declare<Try>,
      .takes_specs_of = "workload create"};
}

}  // namespace xpk::cli
