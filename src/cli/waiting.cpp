#include "waiting.hpp"

#include <fmt/format.h>

#include "log_printer.hpp"
#include "xpk/base/checks.hpp"

namespace xpk::cli {

void WaitOptions::bind(Flags& flags) {
  flags.add("--timeout SECONDS", timeout, "Stop waiting after this long. Else after a week.");
}

std::chrono::seconds WaitOptions::check(Session& session) const {
  if (!timeout || *timeout == "-1")
    return std::chrono::weeks(1);  // -1 is upstream's word for that.
  return std::chrono::seconds(check_number(session.problems(), "--timeout", *timeout, {0}));
}

Json WaitResult::json() const {
  return {{"name", workload.name},
          {"namespace", workload.space},
          {"outcome", outcome},
          {"state", kube::name_of(workload.state)},
          {"message", workload.message}};
}

WaitResult wait_for(Session& session, const monitor::Subject& subject, monitor::Status status,
                    std::chrono::seconds timeout, monitor::LogReader* logs,
                    std::optional<std::chrono::seconds> patience) {
  using Kind = monitor::Ending::Kind;
  const auto say = [&](const std::string& news) { session.console().say(news); };
  const monitor::Ending ending = [&] {
    try {
      return monitor::watch(session.executor(), subject, std::move(status),
                            {.timeout = timeout, .say = say, .logs = logs, .patience = patience});
    } catch (const Error& error) {
      if (error.fault() != Fault::interrupted) throw;
      throw Error(Fault::interrupted, "interrupted",
                  fmt::format("Workload {} goes on. `xpk workload delete` ends it.", subject.name));
    }
  }();
  const kube::Workload workload = ending.status.summary();
  const std::string state(kube::name_of(workload.state));
  const auto result = [&](ExitCode code, std::string outcome, const std::string& predicate) {
    return WaitResult{.code = code,
                      .outcome = std::move(outcome),
                      .sentence = fmt::format("Workload {} {}", subject.name, one_line(predicate)),
                      .workload = workload};
  };
  if (ending.kind == Kind::deleted) {
    return result(ExitCode::unsuccessful, "deleted",
                  "was deleted. It was last seen " + state + ".");
  }
  if (ending.kind == Kind::timed_out) {
    return result(ExitCode::timed_out, "timed_out",
                  fmt::format("is still {} after {}, and goes on.", state, describe(timeout)));
  }
  if (ending.kind == Kind::unwanted) {
    return result(ExitCode::failure, "unknown", "goes on, but nothing reads its log any more.");
  }
  if (workload.state == kube::WorkloadState::failed) {
    return result(ExitCode::unsuccessful, state, "failed: " + workload.message);
  }
  if (workload.state == kube::WorkloadState::rehearsed) {
    const std::vector<std::string_view> words = split(workload.message, ' ');  // placed N of M pods
    const bool is_placed = words.size() > 3 && words[0] == "placed" && words[1] == words[3];
    return result(is_placed ? ExitCode::success : ExitCode::unsuccessful, state,
                  "is a rehearsal, and never runs: " + workload.message);
  }
  return result(ExitCode::success, state, "succeeded.");
}

process::Stream running_output(const Session& session) {
  return session.prints_text() ? process::Stream::out : process::Stream::err;
}

WaitResult see_through(Session& session, const monitor::Subject& subject,
                       std::chrono::seconds timeout, bool follows,
                       std::optional<std::chrono::seconds> patience) {
  const auto status = monitor::read_status(session.executor(), subject);
  if (!status) throw Error(Fault::failure, "workload " + subject.name + " is already gone");
  const auto choice = monitor::PodChoice::first_worker().within(status->jobset);
  LogPrinter printer(session, choice, running_output(session));
  monitor::LogReader reader(subject, choice, std::nullopt, printer.sink());
  return wait_for(session, subject, *status, timeout, follows ? &reader : nullptr, patience);
}

}  // namespace xpk::cli
