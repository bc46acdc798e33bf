#include "xpk/flow/jobs.hpp"

#include <csignal>

#include <fmt/format.h>

#include "xpk/batch/names.hpp"
#include "xpk/batch/submit.hpp"
#include "xpk/flow/history.hpp"
#include "xpk/flow/workloads.hpp"
#include "xpk/kube/owners.hpp"

namespace xpk::flow {
namespace {

/// Leaves out the logs of the sidecars of storage and GPUs.
monitor::LogSink of_tasks_only(monitor::LogSink sink) {
  return [sink = std::move(sink)](std::span<const monitor::LogLine> lines) {
    return !lines.front().container.starts_with(batch::task_container) || sink(lines);
  };
}

plan::Plan outline_job_list(const Backend& backend, const std::string& space) {
  return plan::Plan({kube::get_page(backend.context(), kube::batch_job_collection(space))});
}

void cancel(Run& run, const monitor::Subject& job) {
  run.execute(batch::plan_cancel(job.link.context, job.space, {{.name = job.name}}));
}

Waited wait_or_cancel(Run& run, const monitor::Subject& job, monitor::Watch how) {
  try {
    return wait_for(run, job, status_of_new(run, job), std::move(how));
  } catch (const Error& error) {
    // A dropped ssh session must not cost a long run.
    if (error.fault() != Fault::interrupted || run.executor().take_interrupt() == SIGHUP) {
      run.note("The job is left as it is. `xpk job cancel " + job.name + "` ends it.");
      throw;
    }
    cancel(run, job);
    throw Error(Fault::interrupted, "interrupted", "Job " + job.name + " is cancelled.");
  }
}

}  // namespace

Submitted submit_job(Run& run, Backend& backend, const batch::Spec& spec,
                     const PayloadRequest& payload_request) {
  auto [link, state] = backend.observe(
      run, batch::State::assumed(spec),
      [&](const access::Link& trial) { return batch::observe(run.executor(), trial, spec); });
  add_forgotten_members(run, history::Place::of(link, spec.queue.space), state.gate);
  batch::Submission submission =
      batch::plan_submission(spec, state, link, gate_finisher(run, backend));
  const std::unique_ptr<Payload> payload = backend.make_payload(run, payload_request);
  payload->prepare();
  payload->attach_to(submission.objects.job);
  for (const std::string& note : submission.notes) run.note(note);
  plan::Plan layout;  // A real run gives it with its result.
  layout.note("The script would run as " + spec.layout.text() + ".");
  run.outline(layout);
  prepare_mounts(run, submission.mounting);
  const workload::GatePlan& gate = submission.gate;
  run.perform(gate.setup, [&] { workload::set_up_gates(run.executor(), gate.setup); });
  if (gate.start) run.execute(plan::Plan({*gate.start}), plan::Progress::Style::quiet);

  Submitted submitted{
      .subject = {.link = link, .space = spec.queue.space, .name = spec.name, .is_job = true},
      .image = spec.surroundings.image,
      .hold = kube::Hold::of(submission.objects.job)};
  if (!link.abilities.runs_pods) submitted.rehearsal.emplace();
  run.perform(batch::outline(submission.objects, link.context), [&] {
    const Json job = batch::submit(run.executor(), submission.objects, link.context);
    if (submitted.rehearsal) submitted.rehearsal = rehearse_job(run.executor(), link.context, job);
  });
  return submitted;
}

JobEnd follow_job(Run& run, const monitor::Subject& job, const batch::Layout& layout,
                  std::chrono::seconds timeout, const OpenLog& open_log) {
  using enum Waited::Outcome;
  constexpr int most_streams = monitor::LogReader::most_followed_pods;
  run.stop_unless_real(monitor::outline_watch(job));
  const monitor::PodChoice tasks = {
      .container = layout.tasks_per_pod == 1 ? batch::task_container : "",
      .is_one_pod = layout.tasks() == 1};
  monitor::LogReader reader(job, tasks, std::nullopt, of_tasks_only(open_log(tasks)));
  const bool can_stream = layout.pods_at_once * layout.tasks_per_pod <= most_streams;
  if (!can_stream)
    run.note(fmt::format("More than {} tasks run at once, so their output comes at the end.",
                         most_streams));

  JobEnd end{.waited = wait_or_cancel(
                 run, job, {.timeout = timeout, .logs = can_stream ? &reader : nullptr})};
  if (end.waited.outcome == timed_out) cancel(run, job);
  if (end.waited.outcome != succeeded && end.waited.outcome != failed) return end;
  const std::vector<kube::Pod> pods =
      monitor::read_pods_with_logs(run.executor(), job, end.waited.status.jobset, {});
  if (!can_stream) reader.read(run.executor(), pods);
  // If Kueue has stopped it, as at its time limit, the tasks are not to blame. The news of its own
  // failure can come from either watch first.
  if (const monitor::Status& status = end.waited.status;
      status.jobset.summary.state == kube::WorkloadState::failed ||
      kube::condition_holds(status.record, "Finished"))
    end.failed_tasks = batch::failed_tasks(layout, pods);
  return end;
}

std::vector<batch::Job> list_jobs(Run& run, Backend& backend, const std::string& space) {
  const auto read = [&](const access::Link& trial) {
    return batch::read_jobs(run.executor(), trial.context, space);
  };
  return backend.read(run, outline_job_list(backend, space), read).second;
}

batch::Info describe_job(Run& run, Backend& backend, const monitor::Subject& job) {
  const auto read = [&](const access::Link& trial) {
    return batch::read_info(run.executor(), {trial, job.space, job.name, job.is_job});
  };
  return backend.read(run, batch::outline_info(job), read).second;
}

void read_job_logs(Run& run, Backend& backend, const monitor::Subject& job, std::optional<int> tail,
                   const OpenLog& open_log) {
  run.stop_unless_real(monitor::outline_pods(
      job, {}, monitor::LogReader(job, {}, tail, {}).outline("<POD>", "<CONTAINER>", false)));
  const auto [subject, status, no_members] = look_up(run, backend, job);
  monitor::LogReader reader(subject, {}, tail, of_tasks_only(open_log({})));
  if (subject.link.abilities.runs_pods) {
    reader.read(run.executor(),
                monitor::read_pods_with_logs(run.executor(), subject,
                                             status ? status->jobset : kube::JobSet(), {}));
  }
  if (!status && !reader.has_found_a_log()) {
    throw Error(Fault::failure,
                {batch::no_such_job(
                    job.name, batch::read_jobs(run.executor(), subject.link.context, job.space),
                    subject.link.cluster)});
  }
  if (!status) run.note("Job " + job.name + " is gone, and this is the log that it left.");
  if (!reader.has_found_a_log())
    run.note(fmt::format("Job {} is {}, and none of its pods has a log.", job.name,
                         kube::name_of(status->summary().state)));
}

Strings cancel_jobs(Run& run, Backend& backend, const std::string& space, const Strings& names) {
  std::vector<batch::Job> assumed;
  for (const std::string& name : names) assumed.push_back({.name = name, .record = "<RECORD>"});
  const auto pick = [&](const access::Link& trial) {
    return batch::pick_jobs(batch::read_jobs(run.executor(), trial.context, space), names,
                            trial.cluster);
  };
  const auto [link, jobs] = backend.observe(run, assumed, pick, outline_job_list(backend, space));
  const bool has_owners =
      std::ranges::any_of(jobs, [](const batch::Job& job) { return !job.owner.empty(); });
  const std::string me = has_owners ? who_am_i(run, link) : "";
  for (const batch::Job& job : jobs) {
    if (kube::is_anothers(job.owner, me))
      run.note(fmt::format("Job {} was submitted by {}.", job.name, job.owner));
  }
  run.execute(batch::plan_cancel(link.context, space, jobs));
  Strings cancelled;
  for (const batch::Job& job : jobs) cancelled.push_back(job.name);
  return cancelled;
}

}  // namespace xpk::flow
