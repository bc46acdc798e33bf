#include <fmt/format.h>

#include "commands.hpp"
#include "log_printer.hpp"
#include "waiting.hpp"
#include "workload_subject.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/monitor/stored_logs.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::cli {
namespace {

/// One run of `workload logs`.
class LogsRun {
 public:
  LogsRun(Session& session, const monitor::Subject& subject, const monitor::PodChoice& choice,
          std::optional<int> tail)
      : session_(session),
        subject_(subject),
        tail_(tail),
        printer_(session, choice, process::Stream::out),
        reader_(subject, choice, tail, printer_.sink()) {}

  void outline(bool follows) {
    plan::Plan plan = monitor::outline_status(subject_);
    const monitor::PodChoice& choice = reader_.choice();
    plan.add(kube::get_page(subject_.link.context, monitor::pod_collection(subject_, choice)));
    const std::string container = choice.container.empty() ? "<CONTAINER>" : choice.container;
    session_.show(plan.then(plan::Plan({reader_.outline("<POD>", container, follows)})));
  }

  void print(const std::optional<monitor::Status>& status, bool follows) {
    try {
      if (!status) {
        read_without_a_jobset();
      } else if (status->jobset.is_rehearsal()) {
        session_.console().note(subject_.name + " is a rehearsal. Nothing runs, so it has no log.");
      } else if (follows && !kube::has_ended(status->summary().state)) {
        follow(*status);
      } else {
        read(*status);
      }
    } catch (const Error&) {
      if (!printer_.is_empty()) printer_.finish();  // Ctrl-C is a usual way to end --follow.
      throw;
    }
    printer_.finish();
  }

 private:
  void read(const monitor::Status& status) {
    const std::vector<monitor::Pod> pods = monitor::read_pods_with_logs(
        session_.executor(), subject_, status.jobset, reader_.choice());
    reader_.read(session_.executor(), pods);
    const std::int64_t absent = reader_.choice().count - std::ssize(pods);
    if (reader_.has_found_a_log()) {
      if (absent <= 0 || !kube::has_ended(status.summary().state)) return;
      session_.console().note(
          fmt::format("{} of {} pods are gone. For one of those, pass --slice and --worker.",
                      absent, reader_.choice().count));
    } else if (has_yet_to_start(status, pods)) {
      session_.console().note(
          fmt::format("No log yet: workload {0} has not started. --follow waits for it, and "
                      "`xpk workload describe {0}` says why.",
                      subject_.name));
    } else {
      read_stored(status);
    }
  }

  void follow(const monitor::Status& status) {
    const WaitResult result = wait_for(session_, subject_, status, plan::no_deadline, &reader_);
    if (!reader_.is_wanted()) return;
    if (!reader_.has_found_a_log() && kube::has_ended(result.workload.state)) read_stored(status);
    session_.console().say(result.sentence);
  }

  /// A workload leaves the cluster some hours after its end, and its log is all that remains.
  void read_without_a_jobset() {
    if (!subject_.link.agent_folder.empty()) {
      reader_.read(session_.executor(), monitor::read_pods_with_logs(session_.executor(), subject_,
                                                                     {}, reader_.choice()));
      if (reader_.has_found_a_log())
        return session_.console().note(subject_.name +
                                       " is gone, and this is the log that it left.");
    }
    std::optional<Error> unreadable;
    try {
      if (subject_.link.gke && print_stored("") > 0) return;
    } catch (const plan::StepError& error) {
      unreadable = error;
    }
    Problems problems;
    problems.add(workload::no_such_workload(session_.executor(), subject_.link, subject_.space,
                                            subject_.name));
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
    if (subject_.link.is_local)
      return session_.console().note("No such container has started, so there is no log.");
    if (!subject_.link.gke) {
      throw Error(Fault::failure, fmt::format("workload {} has no pods left", subject_.name),
                  "Cloud Logging may have its log. Name the cluster with --cluster to look there.");
    }
    if (print_stored(status.summary().created) > 0) return;
    session_.console().note("No pod is left, and Cloud Logging has nothing of " + subject_.name +
                            ".");
  }

  std::size_t print_stored(const std::string& since) {
    const int limit = tail_.value_or(monitor::stored_lines);
    const plan::Outcome reply = session_.executor().read(
        monitor::get_stored_logs(subject_, reader_.choice(), since, std::max(limit, 1)));
    const std::size_t count = monitor::pass_on_stored_logs(
        reply, limit == 0 ? [](auto /*lines*/) { return false; } : printer_.sink());
    if (count > 0) session_.console().note("The pods are gone, so this came from Cloud Logging.");
    if (!tail_ && count == static_cast<std::size_t>(limit)) {
      session_.console().note(
          fmt::format("These are the last {} lines. --tail gives more.", limit));
    }
    return count;
  }

  Session& session_;
  const monitor::Subject& subject_;
  std::optional<int> tail_;
  LogPrinter printer_;
  monitor::LogReader reader_;
};

struct WorkloadLogs {
  NamedWorkload workload;
  monitor::PodOptions pods;
  bool follows = false;
  std::optional<std::string> tail;

  void bind(Flags& flags) {
    workload.bind(flags);
    flags.add("--follow", follows, "Wait for the pods, and print until the workload has ended.")
        .aliases = {"-f"};
    flags.add("--tail N", tail, "Start with the last N lines.");
    cli::bind(flags, pods);
    flags.add("--all", pods.all,
              "Every pod, or all that --slice or --worker leaves. Lines start with their pod.");
  }

  ExitCode run(Session& session) const {
    monitor::PodChoice choice = monitor::PodChoice::check(session.problems(), pods);
    std::optional<int> lines;
    if (tail) lines = check_number(session.problems(), "--tail", *tail, {0});
    const auto [subject, status] = workload.look_up(session);
    if (status) choice = choice.within(status->jobset);
    if (follows && choice.count > monitor::LogReader::most_followed_pods) {
      throw Error(Fault::failure,
                  fmt::format("--follow takes at most {} pods, and these are {}",
                              monitor::LogReader::most_followed_pods, choice.count),
                  "Narrow --all with --slice or --worker, or leave --follow out.");
    }

    LogsRun logs(session, subject, choice, lines);
    if (session.is_dry_run()) {
      logs.outline(follows);
      return ExitCode::success;
    }
    logs.print(status, follows);
    return ExitCode::success;
  }
};

}  // namespace

Command workload_logs() {
  return {.name = "workload logs",
          .summary = "Print the log of a workload's first worker, or of any or all.",
          .examples =
              "xpk workload logs train --cluster demo --follow\n"
              "xpk workload logs train --cluster demo --slice 1 --worker 3\n"
              "xpk workload logs train --cluster demo --all --tail 5",
          .kind = Command::Kind::reads,
          .declare = declare<WorkloadLogs>};
}

}  // namespace xpk::cli
