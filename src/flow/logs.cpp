#include "xpk/flow/logs.hpp"

#include <fmt/format.h>

#include "xpk/flow/history.hpp"
#include "xpk/monitor/describe.hpp"
#include "xpk/monitor/stored_logs.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::flow {
namespace {

/// The history goes by this machine's clock, which may be ahead.
std::string shortly_before(const std::string& submitted) {
  const std::optional<WallTime> time = parse_time(submitted);
  return time ? format_time(*time - std::chrono::minutes(1)) : "";
}

class LogSearch {
 public:
  LogSearch(Run& run, const monitor::Subject& subject, const monitor::PodChoice& choice,
            const LogRequest& request, monitor::LogSink sink)
      : run_(run),
        subject_(subject),
        tail_(request.tail),
        since_(request.since ? format_time(*request.since) : ""),
        sink_(std::move(sink)),
        reader_(subject, choice, tail_, sink_) {
    if (request.since) reader_.start_at(*request.since);
  }

  void pass_on(const monitor::Pod& pod) { reader_.read(run_.executor(), {&pod, 1}); }

  /// `submitted` keeps earlier workloads of that name out.
  void pass_on_from_the_cloud(const std::string& submitted) {
    if (pass_on_stored(submitted) == 0)
      run_.note("No pod is left, and Cloud Logging has nothing of " + subject_.name + ".");
  }

  std::optional<Waited> pass_on(const std::optional<monitor::Status>& status, bool follows) {
    if (!status) {
      read_without_a_jobset();
    } else if (status->jobset.is_rehearsal()) {
      run_.note(subject_.name + " is a rehearsal. Nothing runs, so it has no log.");
    } else if (follows && !kube::has_ended(status->summary().state)) {
      Waited waited = wait_for(run_, subject_, *status, {.logs = &reader_});
      if (!reader_.is_wanted()) return std::nullopt;
      if (!reader_.has_found_a_log() && kube::has_ended(waited.status.summary().state))
        read_stored(*status);
      return waited;
    } else {
      read(*status);
    }
    return std::nullopt;
  }

 private:
  void read(const monitor::Status& status) {
    const std::vector<monitor::Pod> pods =
        monitor::read_pods_with_logs(run_.executor(), subject_, status.jobset, reader_.choice());
    reader_.read(run_.executor(), pods);
    const std::int64_t absent = reader_.choice().count - std::ssize(pods);
    if (reader_.has_found_a_log()) {
      if (absent <= 0 || !kube::has_ended(status.summary().state)) return;
      run_.note(fmt::format("{} of {} pods are gone. For one of those, pass --slice and --worker.",
                            absent, reader_.choice().count));
    } else if (has_yet_to_start(status, pods)) {
      run_.note(
          fmt::format("No log yet: workload {0} has not started. --follow waits for it, and "
                      "`xpk workload describe {0}` says why.",
                      subject_.name));
    } else {
      read_stored(status);
    }
  }

  /// A workload leaves the cluster some hours after its end, and its log is all that remains.
  void read_without_a_jobset() {
    if (!subject_.link.abilities.pod_server.empty()) {
      reader_.read(run_.executor(),
                   monitor::read_pods_with_logs(run_.executor(), subject_, {}, reader_.choice()));
      if (reader_.has_found_a_log())
        return run_.note(subject_.name + " is gone, and this is the log that it left.");
    }
    if (const auto known =
            last_run(run_, subject_.name, history::Place::of(subject_.link, subject_.space));
        known && known->find(subject_.name) != nullptr) {
      if (subject_.link.gke) return pass_on_from_the_cloud(shortly_before(known->submitted));
      throw Error(Fault::failure,
                  fmt::format("workload {} has left cluster {}, and has left no log", subject_.name,
                              subject_.link.cluster),
                  "`xpk workload history` has its outcome.");
    }
    std::optional<Error> unreadable;
    try {
      if (subject_.link.gke && pass_on_stored("") > 0) return;
    } catch (const plan::StepError& error) {
      unreadable = error;
    }
    Problems problems;
    problems.add(
        workload::no_such_workload(run_.executor(), subject_.link, subject_.space, subject_.name));
    if (unreadable) problems.add(*unreadable);
    problems.raise(Fault::failure);
  }

  static bool has_yet_to_start(const monitor::Status& status, std::span<const monitor::Pod> pods) {
    using enum kube::WorkloadState;
    const kube::WorkloadState state = status.summary().state;
    if (state == running) return pods.empty() || !pods.back().has_ended();
    return state == queued;
  }

  void read_stored(const monitor::Status& status) {
    if (!subject_.link.abilities.has_real_nodes)
      return run_.note("No such container has started, so there is no log.");
    if (!subject_.link.gke) {
      throw Error(Fault::failure, fmt::format("workload {} has no pods left", subject_.name),
                  "Cloud Logging may have its log. Name the cluster with --cluster to look there.");
    }
    pass_on_from_the_cloud(status.summary().created);
  }

  std::size_t pass_on_stored(const std::string& since) {
    const int limit = tail_.value_or(monitor::stored_lines);
    const plan::Outcome reply = run_.executor().read(monitor::get_stored_logs(
        subject_, reader_.choice(), std::max(since, since_), std::max(limit, 1)));
    const std::size_t count = monitor::pass_on_stored_logs(
        reply, limit == 0 ? [](auto /*lines*/) { return false; } : sink_);
    if (count > 0) run_.note("The pods are gone, so this came from Cloud Logging.");
    if (!tail_ && count == static_cast<std::size_t>(limit)) {
      run_.note(fmt::format("These are the last {} lines. --tail gives more.", limit));
    }
    return count;
  }

  Run& run_;
  const monitor::Subject& subject_;
  std::optional<int> tail_;
  std::string since_;
  monitor::LogSink sink_;
  monitor::LogReader reader_;
};

void read_failed_log(Run& run, const Found& found, const LogRequest& request,
                     const OpenLog& open_log) {
  const monitor::Subject& subject = found.subject;
  const kube::JobSet jobset = found.status ? found.status->jobset : kube::JobSet();
  const std::vector<monitor::Pod> pods =
      monitor::read_pods_with_logs(run.executor(), subject, jobset, {});
  if (pods.empty() && !found.status && !last_run(run, subject.name))
    throw workload::no_such_workload(run.executor(), subject.link, subject.space, subject.name);
  // Pods that Kueue has stopped are not to blame.
  const bool was_stopped = found.status && jobset.restarts == 0 &&
                           !found.status->summary().is_active && !has_ended(jobset.summary.state);
  const auto failure =
      was_stopped ? std::nullopt : monitor::first_failure_of(pods, jobset.summary.message);
  if (!failure) {
    throw Error(
        Fault::failure, fmt::format("no worker of {} is known to have failed", subject.name),
        fmt::format(
            "`xpk workload describe {}` says how it is, and --all prints the logs of all workers.",
            subject.name));
  }
  const monitor::Pod& pod = failure->pod;
  monitor::PodChoice choice{.container = request.pods.container, .is_one_pod = true};
  if (choice.container.empty() && failure->container) choice.container = failure->container->name;
  run.say(fmt::format("Worker {} of slice {} failed first{}.", pod.worker, pod.slice,
                      failure->container
                          ? fmt::format(", with exit code {}", *failure->container->exit_code)
                          : ""));
  LogSearch(run, subject, choice, request, open_log(choice)).pass_on(pod);
}

/// A cluster can be deleted long before Cloud Logging forgets it. False if the history does not
/// have the workload there.
bool read_without_a_cluster(Run& run, const monitor::Subject& workload, const LogRequest& request,
                            const OpenLog& open_log, const Error& cause) {
  const std::optional<history::Entry> known =
      last_run(run, workload.name, history::Place::of(workload.link, workload.space));
  if (!known || !known->place.gke || request.wants_the_failed || request.follows) return false;
  run.warn(cause);
  LogSearch(run, workload, request.pods, request, open_log(request.pods))
      .pass_on_from_the_cloud(shortly_before(known->submitted));
  return true;
}

}  // namespace

std::optional<Waited> read_logs(Run& run, Backend& backend, const monitor::Subject& workload,
                                const LogRequest& request, const OpenLog& open_log) {
  monitor::PodChoice choice = request.pods;
  monitor::LogReader assumed(workload, choice, request.tail, {});
  if (request.since) assumed.start_at(*request.since);
  run.stop_unless_real(monitor::outline_pods(
      workload, choice,
      assumed.outline("<POD>", choice.container_or_placeholder(), request.follows)));
  Found found;
  try {
    found = look_up(run, backend, workload);
  } catch (const Error& error) {
    if (!read_without_a_cluster(run, workload, request, open_log, error)) throw;
    return std::nullopt;
  }
  if (request.wants_the_failed) {
    read_failed_log(run, found, request, open_log);
    return std::nullopt;
  }
  const auto& [subject, status, no_members] = found;
  if (status) choice = choice.within(status->jobset);
  if (request.follows && choice.count > monitor::LogReader::most_followed_pods) {
    throw Error(Fault::failure,
                fmt::format("--follow takes at most {} pods, and these are {}",
                            monitor::LogReader::most_followed_pods, choice.count),
                "Narrow --all with --slice or --worker, or leave --follow out.");
  }

  return LogSearch(run, subject, choice, request, open_log(choice))
      .pass_on(status, request.follows);
}

}  // namespace xpk::flow
