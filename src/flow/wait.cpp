#include "xpk/flow/wait.hpp"

#include <fmt/format.h>

#include "xpk/workload/listing.hpp"

namespace xpk::flow {
namespace {

Waited::Outcome outcome_of(const monitor::Ending& ending) {
  using enum Waited::Outcome;
  if (ending.kind == monitor::Ending::Kind::deleted) return deleted;
  if (ending.kind == monitor::Ending::Kind::timed_out) return timed_out;
  if (ending.kind == monitor::Ending::Kind::unwanted) return unread;
  if (ending.status.jobset.is_rehearsal())
    return ending.status.jobset.is_placed ? placed : unplaced;
  return ending.status.summary().state == kube::WorkloadState::failed ? failed : succeeded;
}

}  // namespace

Found look_up(Run& run, Backend& backend, monitor::Subject subject, monitor::Status assumed) {
  const plan::Plan reads = monitor::outline_status(subject);
  const auto read = [&](const access::Link& trial) {
    subject.link = trial;
    return monitor::read_status(run.executor(), subject);
  };
  auto [link, status] = backend.observe(run, std::optional(std::move(assumed)), read, reads);
  subject.link = link;
  return {.subject = std::move(subject), .status = std::move(status)};
}

Found find(Run& run, Backend& backend, const monitor::Subject& subject, monitor::Status assumed) {
  Found found = look_up(run, backend, subject, std::move(assumed));
  if (found.status) return found;
  throw workload::no_such_workload(run.executor(), found.subject.link, subject.space, subject.name);
}

Waited wait_for(Run& run, const monitor::Subject& subject, const monitor::Status& status,
                monitor::Watch how) {
  how.say = [&](const std::string& news) { run.say(news); };
  try {
    return run.produce(monitor::outline_watch(subject), Waited(), [&] {
      const monitor::Ending ending = monitor::watch(run.executor(), subject, status, how);
      return Waited{.outcome = outcome_of(ending), .status = ending.status, .timeout = how.timeout};
    });
  } catch (const Error& error) {
    if (error.fault() != Fault::interrupted || subject.is_job) throw;
    throw Error(Fault::interrupted, "interrupted",
                fmt::format("Workload {} goes on. `xpk workload delete` ends it.", subject.name));
  }
}

monitor::Status status_of_new(Run& run, const monitor::Subject& subject) {
  return run.produce({}, monitor::Status(), [&] {
    if (auto status = monitor::read_status(run.executor(), subject)) return std::move(*status);
    throw Error(Fault::failure, fmt::format("{} {} is already gone",
                                            subject.is_job ? "job" : "workload", subject.name));
  });
}

Waited wait_for_new(Run& run, const monitor::Subject& subject, monitor::Watch how,
                    const OpenLog& open_log) {
  const monitor::Status status = status_of_new(run, subject);
  const monitor::PodChoice choice = monitor::PodChoice::first_worker().within(status.jobset);
  std::optional<monitor::LogReader> reader;
  if (open_log) how.logs = &reader.emplace(subject, choice, std::nullopt, open_log(choice));
  return wait_for(run, subject, status, std::move(how));
}

}  // namespace xpk::flow
