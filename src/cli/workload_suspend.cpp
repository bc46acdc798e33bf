#include <fmt/format.h>

#include "commands.hpp"
#include "workload_subject.hpp"
#include "xpk/monitor/control.hpp"

namespace xpk::cli {
namespace {

/// `workload resume`, or else `workload suspend`.
template <bool Resumes>
struct WorkloadSwitch {
  NamedWorkload workload;

  void bind(Flags& flags) { workload.bind(flags); }

  ExitCode run(Session& session) const {
    auto [subject, status] = workload.find(session);
    if (!status) {
      const monitor::Status assumed{
          .jobset = {},
          .record = {{"metadata", {{"name", "<RECORD>"}}}, {"spec", {{"active", !Resumes}}}}};
      session.show(
          monitor::outline_status(subject).then(monitor::plan_switch(subject, assumed, Resumes)));
      return ExitCode::success;
    }
    if (status->awaits_its_record()) {
      session.executor().attempt(plan::Plan({monitor::await_record(subject, *status)}),
                                 plan::Progress::Style::quiet);
      status = monitor::read_status(session.executor(), subject).value_or(*status);
    }
    const plan::Plan plan = monitor::plan_switch(subject, *status, Resumes);
    if (session.carry_out(plan) == Session::Verdict::shown) return ExitCode::success;

    const char* news = Resumes ? "is back in its queue" : "is suspended, and gives up its chips";
    if (plan.empty()) news = Resumes ? "is not suspended" : "is suspended already";
    session.print({{"name", subject.name},
                   {"namespace", subject.space},
                   {"suspended", !Resumes},
                   {"changed", !plan.empty()}},
                  fmt::format("Workload {} {}.\n", subject.name, news));
    return ExitCode::success;
  }
};

}  // namespace

Command workload_suspend() {
  return {.name = "workload suspend",
          .summary = "Stop a workload's pods and free its chips, until it is resumed.",
          .examples = "xpk workload suspend train --cluster demo",
          .kind = Command::Kind::changes,
          .declare = declare<WorkloadSwitch<false>>};
}

Command workload_resume() {
  return {.name = "workload resume",
          .summary = "Queue a suspended workload again. Its command starts from the top.",
          .examples = "xpk workload resume train --cluster demo",
          .kind = Command::Kind::changes,
          .declare = declare<WorkloadSwitch<true>>};
}

}  // namespace xpk::cli
