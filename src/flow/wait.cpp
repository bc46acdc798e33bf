#include "xpk/flow/wait.hpp"

#include <fmt/format.h>

#include "xpk/flow/history.hpp"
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
  if (status && !subject.is_job)
    note_states(run, link, subject.space, std::array{status->summary()});
  return {.subject = std::move(subject), .status = std::move(status)};
}

Found find(Run& run, Backend& backend, const monitor::Subject& subject, monitor::Status assumed) {
  Found found = look_up(run, backend, subject, std::move(assumed));
  if (found.status) return found;
  throw workload::no_such_workload(run.executor(), found.subject.link, subject.space, subject.name);
}

Found find_any(Run& run, Backend& backend, const monitor::Subject& subject,
               monitor::Status assumed) {
  Found found = look_up(run, backend, subject, std::move(assumed));
  if (found.status) return found;
  found.members = monitor::read_members(run.executor(), found.subject);
  if (found.members.empty())
    throw workload::no_such_workload(run.executor(), found.subject.link, subject.space,
                                     subject.name);
  if (found.members.front().state != kube::WorkloadState::rehearsed) return found;
  found.subject.name = found.members.front().name;  // A rehearsal has only that one.
  return find(run, backend, found.subject);
}

Waited wait_for(Run& run, const monitor::Subject& subject, const monitor::Status& status,
                monitor::Watch how) {
  how.say = [&](const std::string& news) { run.say(news); };
  try {
    return run.produce(monitor::outline_watch(subject), Waited(), [&] {
      const monitor::Ending ending = monitor::watch(run.executor(), subject, status, how);
      kube::Workload last_seen = ending.status.summary();
      last_seen.is_being_deleted = ending.kind == monitor::Ending::Kind::deleted;
      if (!subject.is_job) note_states(run, subject.link, subject.space, {&last_seen, 1});
      return Waited{.outcome = outcome_of(ending), .status = ending.status, .timeout = how.timeout};
    });
  } catch (const Error& error) {
    if (error.fault() != Fault::interrupted || subject.is_job) throw;
    throw Error(
        Fault::interrupted, "interrupted",
        fmt::format("Workload {0} goes on. `xpk workload delete {0}` ends it.", subject.name));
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

SweepWaited wait_for_sweep(Run& run, const monitor::Subject& sweep, monitor::Members members,
                           std::chrono::seconds timeout) {
  run.stop_unless_real(plan::Plan(
      {kube::get_page(sweep.link.context, workload::member_collection(sweep.space, sweep.name))}));
  if (members.empty()) members = monitor::read_members(run.executor(), sweep);
  if (members.empty())
    throw Error(Fault::failure, fmt::format("sweep {} is already gone", sweep.name));
  SweepWaited waited{.members = std::move(members)};
  try {
    const auto say = [&](const std::string& news) { run.say(news); };
    if (!monitor::watch_members(run.executor(), sweep, waited.members,
                                {.timeout = timeout, .say = say}))
      waited.timed_out_after = timeout;
  } catch (const Error& error) {
    if (error.fault() != Fault::interrupted) throw;
    throw Error(Fault::interrupted, "interrupted",
                fmt::format("Sweep {0} goes on. `xpk workload delete {0}` ends it.", sweep.name));
  }
  note_states(run, sweep.link, sweep.space, waited.members);
  append(waited.members,
         forgotten_members(run, history::Place::of(sweep.link, sweep.space), waited.members));
  std::ranges::sort(waited.members, {},
                    [](const kube::Workload& one) { return one.member->index; });
  waited.unknown =
      std::max<std::int64_t>(waited.members.front().member->size - std::ssize(waited.members), 0);
  return waited;
}

}  // namespace xpk::flow
