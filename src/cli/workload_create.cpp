#include "commands.hpp"
#include "waiting.hpp"
#include "workload_rehearsal.hpp"
#include "workload_submitter.hpp"

namespace xpk::cli {
namespace {

struct WorkloadCreate {
  TargetOptions target;
  WorkloadOptions options;
  bool waits = false;
  bool follows = false;
  WaitOptions waiting;

  void bind(Flags& flags) {
    options.bind_essentials(flags, "Its name. One of that name is replaced, if you agree.");
    cli::bind(flags, target);
    options.bind_the_rest(flags);
    flags.section("After submitting");
    flags.add("--wait", waits, "Wait for its end. Exit 0 on success, 124 on timeout, else 125.");
    flags.add("--follow", follows, "The same, and print the log of its first worker meanwhile.");
    waiting.bind(flags);
  }

  ExitCode run(Session& session) const {
    const access::Target named = session.name(target);
    Submitter submitter(session, options, target, named);
    if (named.rehearses() && (waits || follows))
      session.problems().note("Nothing runs in a rehearsal, so xpk waits only for the scheduler.");
    const std::chrono::seconds timeout = waiting.check(session);
    if (waiting.timeout && !waits && !follows) {
      session.problems().note("--timeout has no effect without --wait or --follow.");
    }
    const access::Target cluster = session.begin(named);

    submitter.assume(cluster.cluster);
    const access::Link link =
        session.connect(cluster, [&](const access::Link& trial) { submitter.observe(trial); });
    const monitor::Subject subject = submitter.subject_on(link);
    submitter.check(link);
    if (session.only_shows()) {
      plan::Plan plan = submitter.outline(link);
      if (link.rehearses()) {
        plan.then(outline_rehearsal(link.context, submitter.jobset()));
      } else if (waits || follows) {
        plan.then(monitor::outline_watch(subject));
      }
      session.show(plan);
      return ExitCode::success;
    }

    std::optional<Receipt> receipt = submitter.submit(link);
    if (!receipt) {
      session.console().say("Nothing was changed.");
      return ExitCode::failure;
    }
    if (link.rehearses())
      return rehearse(session, link, submitter.spec(), std::move(receipt->document));
    if (!waits && !follows) {
      session.print(receipt->document, receipt->text);
      return ExitCode::success;
    }
    session.console().terminal().write(running_output(session), receipt->text);
    const WaitResult result = see_through(session, subject, timeout, follows);
    receipt->document.update(result.json());
    session.print(receipt->document, result.sentence + "\n");
    return result.code;
  }
};

struct PathwaysWorkloadCreate : WorkloadCreate {
  PathwaysWorkloadCreate() { options.workload.pathways.is_wanted = true; }
};

}  // namespace

Command workload_create_pathways() {
  return {.name = "workload create-pathways",
          .summary = "Queue a job in which one program drives all its slices, through Pathways.",
          .examples =
              "xpk workload create-pathways --cluster demo --workload train --tpu-type v5p-128 "
              "--num-slices 2 --docker-image my-image:v1 --command 'python3 train.py'\n"
              "xpk workload create-pathways --cluster demo --workload lab --tpu-type v5p-128 "
              "--headless",
          .kind = Command::Kind::creates,
          .declare = declare<PathwaysWorkloadCreate>};
}

Command workload_create() {
  return {.name = "workload create",
          .summary = "Queue a job that runs one command on every VM of some slices.",
          .examples =
              "xpk workload create --cluster demo --workload train --tpu-type v5p-128 "
              "--num-slices 2 --docker-image my-image:v1 --command 'python3 train.py'",
          .kind = Command::Kind::creates,
          .declare = declare<WorkloadCreate>};
}

}  // namespace xpk::cli
