#include "create.hpp"

#include <fmt/format.h>

#include "record.hpp"
#include "xpk/commands/commands.hpp"

namespace xpk::commands {

void WorkloadCreate::bind(Flags& flags) {
  options.bind_essentials(flags, "Its name. One of that name is replaced, if you agree.");
  InNamespace::bind(flags);
  options.bind_the_rest(flags);
  flags.section("After submitting");
  flags.add("--wait", waits, "Wait for its end. Exit 0 on success, 124 on timeout, else 125.");
  flags.add("--follow", follows, "The same, and print the log of its first worker meanwhile.");
  waiting.bind(flags);
}

flow::WorkloadRequest WorkloadCreate::check(Session& session, const flow::Backend& backend) const {
  Problems& problems = session.problems();
  flow::WorkloadRequest request = options.check(session, backend);
  const image::BuildOptions& build = options.workload.build;
  std::error_code unreachable;
  request.code = std::filesystem::weakly_canonical(
      std::filesystem::absolute(build.folder.value_or("."), unreachable), unreachable);
  const bool is_built = !options.workload.image && request.spec.runs_a_command();
  request.spec.provenance = record_of(session, request.spec, is_built ? request.code : Path());
  if (!backend.abilities().runs_pods && (waits || follows))
    problems.note("Nothing runs in a rehearsal, so xpk waits only for the scheduler.");
  if (waiting.timeout && !waits && !follows)
    problems.note("--timeout has no effect without --wait or --follow.");
  if (follows && request.spec.sweep)
    problems.add("--follow prints the log of one workload, and a sweep has many",
                 "Pass --wait, and follow the log of a member afterwards.");
  return request;
}

ExitCode WorkloadCreate::submit(Session& session, flow::Backend& backend,
                                const flow::WorkloadRequest& request) const {
  const std::chrono::seconds timeout = waiting.check(session);
  const auto submitted = flow::submit_workload(session.run(), session.begin(backend), request);
  if (!submitted) {
    session.console().say("Nothing was changed.");
    return ExitCode::failure;
  }
  Receipt receipt = Receipt::of(session, request.spec, *submitted);
  if (const auto& rehearsal = submitted->rehearsal) {
    Strings labels(request.spec.pathways ? 1 : 0, "head");
    for (int slice = 0; labels.size() < rehearsal->slices.size(); ++slice)
      labels.push_back(fmt::format("slice {}", slice));
    receipt.document["pods"] = rehearsal->pods;  // A patch may have changed their number.
    return report_rehearsal(session, *rehearsal, labels, std::move(receipt.document));
  }
  if (!waits && !follows) {
    session.print(receipt.document, receipt.text + next_commands(session, request.spec));
    return ExitCode::success;
  }
  session.print_at_once(receipt.text);
  LogPrinter printer(session, session.running_output());
  const monitor::Subject& subject = submitted->subject;
  const Verdict verdict =
      request.spec.sweep
          ? Verdict::of(subject, flow::wait_for_sweep(session.run(), subject, {}, timeout))
          : Verdict::of(flow::wait_for_new(session.run(), subject, {.timeout = timeout},
                                           follows ? printer.opener() : nullptr));
  receipt.document.update(verdict.document);
  session.print(receipt.document, verdict.sentence + "\n");
  return verdict.code;
}

namespace {

struct PathwaysWorkloadCreate : WorkloadCreate {
  PathwaysWorkloadCreate() { options.workload.pathways.is_wanted = true; }
};

}  // namespace

Commands workload_create_commands() {
  return {
      {.name = "workload create",
       .summary = "Queue a job that runs one command on every VM of some slices.",
       .examples = "xpk workload create --cluster demo --workload train --tpu-type v5p-128 "
                   "--num-slices 2 --docker-image my-image:v1 --command 'python3 train.py'\n"
                   "xpk workload create --cluster demo --workload lr --tpu-type v5p-8 --sweep "
                   "LR=1e-4,3e-4 --sweep-limit 1 --after prepare --command 'python3 train.py $LR'",
       .handler = argv::creates<WorkloadCreate>,
       .aliases = {"submit"}},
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
