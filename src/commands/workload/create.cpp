#include <fmt/format.h>

#include "xpk/commands/commands.hpp"
#include "xpk/commands/workload/request.hpp"

namespace xpk::commands {
namespace {

struct WorkloadCreate : InNamespace {
  WorkloadOptions options;
  bool waits = false;
  bool follows = false;
  WaitOptions waiting;

  void bind(Flags& flags) {
    options.bind_essentials(flags, "Its name. One of that name is replaced, if you agree.");
    InNamespace::bind(flags);
    options.bind_the_rest(flags);
    flags.section("After submitting");
    flags.add("--wait", waits, "Wait for its end. Exit 0 on success, 124 on timeout, else 125.");
    flags.add("--follow", follows, "The same, and print the log of its first worker meanwhile.");
    waiting.bind(flags);
  }

  ExitCode run(Session& session) const {
    flow::Backend& backend = session.choose(target);
    const flow::WorkloadRequest request = options.check(session, backend);
    if (!backend.abilities().runs_pods && (waits || follows))
      session.problems().note("Nothing runs in a rehearsal, so xpk waits only for the scheduler.");
    const std::chrono::seconds timeout = waiting.check(session);
    if (waiting.timeout && !waits && !follows) {
      session.problems().note("--timeout has no effect without --wait or --follow.");
    }
    const auto submitted = flow::submit_workload(session.run(), session.begin(backend), request);
    if (!submitted) {
      session.console().say("Nothing was changed.");
      return ExitCode::failure;
    }
    Receipt receipt = Receipt::of(request.spec, *submitted);
    if (const auto& rehearsal = submitted->rehearsal) {
      Strings labels(request.spec.pathways ? 1 : 0, "head");
      for (int slice = 0; labels.size() < rehearsal->slices.size(); ++slice)
        labels.push_back(fmt::format("slice {}", slice));
      receipt.document["pods"] = rehearsal->pods;  // A patch may have changed their number.
      return report_rehearsal(session, *rehearsal, labels, std::move(receipt.document));
    }
    if (!waits && !follows) {
      session.print(receipt.document, receipt.text);
      return ExitCode::success;
    }
    session.print_at_once(receipt.text);
    LogPrinter printer(session, session.running_output());
    const Verdict verdict =
        Verdict::of(flow::wait_for_new(session.run(), submitted->subject, {.timeout = timeout},
                                       follows ? printer.opener() : nullptr));
    receipt.document.update(verdict.document);
    session.print(receipt.document, verdict.sentence + "\n");
    return verdict.code;
  }
};

struct PathwaysWorkloadCreate : WorkloadCreate {
  PathwaysWorkloadCreate() { options.workload.pathways.is_wanted = true; }
};

}  // namespace

Commands workload_create_commands() {
  return {
      {.name = "workload create",
       .summary = "Queue a job that runs one command on every VM of some slices.",
       .examples = "xpk workload create --cluster demo --workload train --tpu-type v5p-128 "
                   "--num-slices 2 --docker-image my-image:v1 --command 'python3 train.py'",
       .handler = argv::creates<WorkloadCreate>},
      {.name = "workload create-pathways",
       .summary = "Queue a job in which one program drives all its slices, through Pathways.",
       .examples =
           "xpk workload create-pathways --cluster demo --workload train --tpu-type v5p-128 "
           "--num-slices 2 --docker-image my-image:v1 --command 'python3 train.py'\n"
           "xpk workload create-pathways --cluster demo --workload lab --tpu-type v5p-128 "
           "--headless",
       .handler = argv::creates<PathwaysWorkloadCreate>},
  };
}

}  // namespace xpk::commands
