#include "batch_follow.hpp"

#include <csignal>

#include <fmt/format.h>

#include "log_printer.hpp"
#include "waiting.hpp"
#include "xpk/batch/jobs.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/monitor/watch.hpp"

namespace xpk::cli {
namespace {

monitor::PodChoice all_tasks(const batch::Layout& layout) {
  return {.container = layout.tasks_per_pod == 1 ? batch::task_container : "",
          .is_one_pod = layout.tasks() == 1};
}

class JobFollower {
 public:
  JobFollower(Session& session, const monitor::Subject& subject, const batch::Layout& layout,
              Json receipt)
      : session_(session),
        subject_(subject),
        layout_(layout),
        receipt_(std::move(receipt)),
        printer_(session, all_tasks(layout), running_output(session)),
        reader_(subject, all_tasks(layout), std::nullopt, of_tasks_only(printer_.sink())) {}

  ExitCode follow(std::chrono::seconds timeout) {
    using Kind = monitor::Ending::Kind;
    const monitor::Ending ending = watch(timeout);
    const kube::Workload workload = ending.status.summary();
    receipt_.update({{"state", kube::name_of(workload.state)},
                     {"message", workload.message},
                     {"failed_tasks", Json::array()}});
    if (ending.kind == Kind::timed_out) {
      cancel();
      return finish(ExitCode::timed_out, "timed_out",
                    fmt::format("was still {} after {}, and is cancelled.",
                                kube::name_of(workload.state), describe(timeout)));
    }
    if (ending.kind == Kind::deleted)
      return finish(ExitCode::unsuccessful, "deleted", "was cancelled.");
    if (ending.kind == Kind::unwanted) {
      return finish(ExitCode::failure, "unknown",
                    "goes on, but nothing reads its output any more.");
    }
    const std::vector<monitor::Pod> pods =
        monitor::read_pods_with_logs(session_.executor(), subject_, ending.status.jobset, {});
    if (!can_stream()) reader_.read(session_.executor(), pods);
    if (workload.state == kube::WorkloadState::succeeded)
      return finish(ExitCode::success, "succeeded", "succeeded.");
    const std::string causes = note_failures(pods);
    return finish(ExitCode::unsuccessful, "failed",
                  "failed: " + (causes.empty() ? workload.message : causes));
  }

 private:
  bool can_stream() const {
    return layout_.pods_at_once * layout_.tasks_per_pod <= monitor::LogReader::most_followed_pods;
  }

  monitor::Ending watch(std::chrono::seconds timeout) {
    if (!can_stream()) {
      session_.console().note(
          fmt::format("More than {} tasks run at once, so their output comes at the end.",
                      monitor::LogReader::most_followed_pods));
    }
    try {
      std::optional<monitor::Status> status = monitor::read_status(session_.executor(), subject_);
      if (!status) throw Error(Fault::failure, "job " + subject_.name + " is already gone");
      return monitor::watch(session_.executor(), subject_, std::move(*status),
                            {.timeout = timeout,
                             .say = [&](const std::string& news) { session_.console().say(news); },
                             .logs = can_stream() ? &reader_ : nullptr});
    } catch (const Error& error) {
      // A dropped ssh session must not cost a long run.
      if (error.fault() != Fault::interrupted || session_.executor().take_interrupt() == SIGHUP) {
        session_.console().note("The job is left as it is. `xpk job cancel " + subject_.name +
                                "` ends it.");
        throw;
      }
      cancel();
      throw Error(Fault::interrupted, "interrupted", "Job " + subject_.name + " is cancelled.");
    }
  }

  void cancel() {
    session_.executor().run(batch::plan_cancel(subject_.link.context, kube::default_namespace,
                                               {{.name = subject_.name}}));
  }

  std::string note_failures(std::span<const monitor::Pod> pods) {
    Strings causes;
    for (const auto& [id, code, reason] : batch::failed_tasks(layout_, pods)) {
      receipt_["failed_tasks"].push_back({{"id", id}, {"exit_code", code}, {"reason", reason}});
      const bool says_more = !reason.empty() && reason != "Error";
      causes.push_back(
          fmt::format("task {} exited with {}{}", id, code, says_more ? " (" + reason + ")" : ""));
    }
    return causes.empty() ? "" : some_of(causes) + ".";
  }

  ExitCode finish(ExitCode code, const char* outcome, const std::string& predicate) {
    receipt_["outcome"] = outcome;
    session_.console().say(fmt::format("Job {} {}", subject_.name, one_line(predicate)));
    session_.print(receipt_, "");
    return code;
  }

  Session& session_;
  const monitor::Subject& subject_;
  const batch::Layout& layout_;
  Json receipt_;
  LogPrinter printer_;
  monitor::LogReader reader_;
};

}  // namespace

monitor::LogSink of_tasks_only(monitor::LogSink sink) {
  return [sink = std::move(sink)](std::span<const monitor::LogLine> lines) {
    return !lines.front().container.starts_with(batch::task_container) || sink(lines);
  };
}

ExitCode follow_job(Session& session, const monitor::Subject& subject, const batch::Layout& layout,
                    std::chrono::seconds timeout, Json receipt) {
  return JobFollower(session, subject, layout, std::move(receipt)).follow(timeout);
}

}  // namespace xpk::cli
