#include "commands.hpp"
#include "workload_subject.hpp"
#include "xpk/monitor/describe.hpp"

namespace xpk::cli {
namespace {

struct WorkloadDescribe {
  NamedWorkload workload;
  bool wants_holders = false;

  void bind(Flags& flags) {
    workload.bind(flags);
    flags.add("--holders", wants_holders,
              "Find what holds the quota even among more than 500 workloads, which is slow.");
  }

  ExitCode run(Session& session) const {
    const auto [subject, status] = workload.find(session);
    if (!status) {
      session.show(monitor::outline_status(subject).then(monitor::outline_evidence(subject)));
      return ExitCode::success;
    }
    const monitor::Description description = monitor::describe(
        monitor::read_evidence(session.executor(), subject, *status,
                               wants_holders ? monitor::Rivals::always : monitor::Rivals::if_few));
    session.print(monitor::as_json(description), monitor::as_text(description));
    return ExitCode::success;
  }
};

}  // namespace

Command workload_describe() {
  return {.name = "workload describe",
          .summary = "Say what state a workload is in, and why.",
          .examples = "xpk workload describe train --cluster demo",
          .kind = Command::Kind::reads,
          .declare = declare<WorkloadDescribe>};
}

}  // namespace xpk::cli
