#include "commands.hpp"
#include "workload_subject.hpp"
#include "xpk/monitor/describe.hpp"

namespace xpk::cli {
namespace {

struct WorkloadDescribe {
  NamedWorkload workload;

  void bind(Flags& flags) { workload.bind(flags); }

  ExitCode run(Session& session) const {
    const auto [subject, status] = workload.find(session);
    if (!status) {
      session.show(monitor::outline_status(subject).then(monitor::outline_evidence(subject)));
      return ExitCode::success;
    }
    const monitor::Description description =
        monitor::describe(monitor::read_evidence(session.executor(), subject, *status));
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
