#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/workload/request.hpp"
#include "xpk/flow/logs.hpp"
#include "xpk/flow/workloads.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::commands {
namespace {

void bind_filter(Flags& flags, workload::FilterOptions& options) {
  flags.section("Which workloads");
  flags.add("--workload WORKLOAD", options.name, "The one of exactly this name.");
  flags.add("--filter-by-job REGEX", options.pattern, "Those whose name has a match for this.");
  flags.add("--filter-by-status STATUS", options.status, "Those in this state.").choices =
      workload::status_filters();
  flags.add("--mine", options.only_mine, "Those that you submitted.");
}

void bind_pod(Flags& flags, monitor::PodOptions& options) {
  flags.section("Which pod");
  flags.add("--slice N", options.slice, "The slice, counted from 0. Else 0.");
  flags.add("--worker N", options.worker, "The VM within the slice, counted from 0. Else 0.");
  flags.add("--container NAME", options.container, "Else the first.").aliases = {"-c"};
}

/// The workload that a command names, as an operand or with --workload.
struct NamedWorkload : InNamespace {
  std::optional<std::string> operand{};
  std::optional<std::string> flag{};

  void bind(Flags& flags) {
    flags.section("Workload");
    flags.add("WORKLOAD", operand, "The workload.");
    flags.add("--workload WORKLOAD", flag, "Another way to name it.");
    InNamespace::bind(flags);
    flags.section("Workload");
  }

  /// Checks the name, and begins the session.
  std::pair<flow::Backend&, monitor::Subject> begin(Session& session) const {
    Problems& problems = session.problems();
    const std::string name = operand.value_or(flag.value_or(""));
    if (!operand && !flag) {
      problems.add("no workload is named", "Give its name. `xpk workload list` shows them.");
    } else if (flag && *flag != name) {
      problems.add(fmt::format("two workloads are named, {} and {}", name, *flag), "Give one.");
    } else {
      check_name(problems, "the workload's name", name);
    }
    flow::Backend& backend = session.begin(target);
    return {backend,
            {.link = backend.assumed_link(), .space = backend.target().space, .name = name}};
  }

  flow::Waited await(Session& session, std::chrono::seconds timeout) const {
    const auto [backend, named] = begin(session);
    const auto [subject, status] = flow::find(session.run(), backend, named);
    return flow::wait_for(session.run(), subject, *status, {.timeout = timeout});
  }
};

void print_workloads(Session& session, std::span<const kube::Workload> workloads,
                     bool all_teams = false) {
  Json items = Json::array();
  if (!session.prints_text()) {
    for (const kube::Workload& workload : workloads) items.push_back(workload::json_of(workload));
  }
  session.print(items, workload::table_of(workloads, all_teams));
}

struct WorkloadList : InNamespace {
  workload::FilterOptions filter_options;
  bool all_teams = false;
  std::optional<std::string> awaited;
  WaitOptions waiting;

  void bind(Flags& flags) {
    bind_filter(flags, filter_options);
    flags.add("--all-teams", all_teams,
              "Those of every team and namespace, each with its team and owner.");
    flags.add("--wait-for-job-completion WORKLOAD", awaited,
              "Wait for this one as `xpk workload wait` does, then list it.");
    waiting.bind(flags);
    InNamespace::bind(flags);
  }

  ExitCode run(Session& session) {
    if (all_teams && (target.team || target.space))
      session.problems().add("--all-teams contradicts --team and --namespace",
                             "Pass only one of them.");
    if (awaited && (all_teams || filter_options.only_mine))
      session.problems().add("--wait-for-job-completion takes neither --all-teams nor --mine",
                             "It names one workload, of --team.");
    if (all_teams) target.reach = Choice::Reach::cluster;
    const workload::Filter filter(session.problems(), filter_options);
    const std::chrono::seconds timeout = waiting.check(session);
    if (awaited) return wait_and_list(session, filter, timeout);
    if (waiting.timeout) {
      session.problems().note("--timeout has no effect without --wait-for-job-completion.");
    }
    flow::Backend& backend = session.begin(target);
    const auto [link, workloads] = flow::list_workloads(
        session.run(), backend, all_teams ? "" : backend.target().space, filter);
    print_workloads(session, workloads, all_teams);
    if (link.gke && session.prints_text()) {
      session.console().say(
          "In the Cloud console: " +
          gcloud::console_url(link.gke->project, "kubernetes/aiml/deployments/jobs"));
    }
    return ExitCode::success;
  }

  ExitCode wait_and_list(Session& session, const workload::Filter& filter,
                         std::chrono::seconds timeout) const {
    const NamedWorkload named{{*this}, awaited, filter_options.name};
    const flow::Waited waited = named.await(session, timeout);
    const Verdict verdict = Verdict::of(waited);
    std::vector<kube::Workload> workloads;
    if (waited.outcome != flow::Waited::Outcome::deleted)
      workloads = filter.apply({waited.status.summary()});
    session.run().stop_unless_real();
    session.console().say(verdict.sentence);
    print_workloads(session, workloads);
    return verdict.code;
  }
};

struct WorkloadDescribe : NamedWorkload {
  bool wants_holders = false;

  void bind(Flags& flags) {
    NamedWorkload::bind(flags);
    flags.add("--holders", wants_holders,
              "Find what holds the quota even among more than 500 workloads, which is slow.");
  }

  ExitCode run(Session& session) const {
    const auto [backend, subject] = begin(session);
    const monitor::Description description =
        flow::describe_workload(session.run(), backend, subject,
                                wants_holders ? monitor::Rivals::always : monitor::Rivals::if_few);
    session.print(monitor::as_json(description), monitor::as_text(description));
    return ExitCode::success;
  }
};

struct WorkloadLogs : NamedWorkload {
  monitor::PodOptions pods;
  bool follows = false;
  std::optional<std::string> tail;

  void bind(Flags& flags) {
    NamedWorkload::bind(flags);
    flags.add("--follow", follows, "Wait for the pods, and print until the workload has ended.")
        .aliases = {"-f"};
    flags.add("--tail N", tail, "Start with the last N lines.");
    bind_pod(flags, pods);
    flags.add("--all", pods.all,
              "Every pod, or all that --slice or --worker leaves. Lines start with their pod.");
  }

  ExitCode run(Session& session) const {
    flow::LogRequest request{.pods = monitor::PodChoice::check(session.problems(), pods),
                             .follows = follows};
    if (tail) request.tail = check_number(session.problems(), "--tail", *tail, {0});
    const auto [backend, subject] = begin(session);
    LogPrinter printer(session, process::Stream::out);
    try {
      if (const auto waited =
              flow::read_logs(session.run(), backend, subject, request, printer.opener()))
        session.console().say(Verdict::of(*waited).sentence);
    } catch (const Error&) {
      if (!printer.is_empty()) printer.finish();  // Ctrl-C is a usual way to end --follow.
      throw;
    }
    printer.finish();
    return ExitCode::success;
  }
};

struct WorkloadWait : NamedWorkload {
  WaitOptions waiting;

  void bind(Flags& flags) {
    NamedWorkload::bind(flags);
    waiting.bind(flags);
  }

  ExitCode run(Session& session) const {
    const Verdict verdict = Verdict::of(await(session, waiting.check(session)));
    session.print(verdict.document, verdict.sentence + "\n");
    return verdict.code;
  }
};

struct WorkloadExec : NamedWorkload {
  monitor::PodOptions pod;
  Strings command;

  void bind(Flags& flags) {
    NamedWorkload::bind(flags);
    flags.add("COMMAND", command, "A program and its arguments, after --. Else bash.").is_trailing =
        true;
    bind_pod(flags, pod);
  }

  ExitCode run(Session& session) const {
    if (!session.prints_text()) {
      session.refuse_output("--output has no meaning for exec, except in a dry run",
                            "The output is the command's own. Put its arguments after --.");
    }
    const monitor::PodChoice choice = monitor::PodChoice::check(session.problems(), pod);
    const auto [backend, subject] = begin(session);
    return static_cast<ExitCode>(flow::exec_in_workload(session.run(), backend, subject, choice,
                                                        command.empty() ? Strings{"bash"} : command,
                                                        session.is_interactive()));
  }
};

/// `workload resume`, or else `workload suspend`.
template <bool Resumes>
struct WorkloadSwitch : NamedWorkload {
  ExitCode run(Session& session) const {
    const auto [backend, subject] = begin(session);
    const bool has_changed = flow::set_active(session.run(), backend, subject, Resumes);
    const char* news = Resumes ? "is back in its queue" : "is suspended, and gives up its chips";
    if (!has_changed) news = Resumes ? "is not suspended" : "is suspended already";
    session.print({{"name", subject.name},
                   {"namespace", subject.space},
                   {"suspended", !Resumes},
                   {"changed", has_changed}},
                  fmt::format("Workload {} {}.\n", subject.name, news));
    return ExitCode::success;
  }
};

struct WorkloadDelete : InNamespace {
  workload::FilterOptions filter_options;

  void bind(Flags& flags) {
    bind_filter(flags, filter_options);
    InNamespace::bind(flags);
  }

  ExitCode run(Session& session) {
    const workload::Filter filter(session.problems(), filter_options);
    target.flag_only = !filter.name();
    flow::Backend& backend = session.begin(target);
    const Strings names =
        flow::delete_workloads(session.run(), backend, backend.target().space, filter);
    session.print({{"deleted", names}},
                  names.empty()
                      ? "Nothing was deleted.\n"
                      : fmt::format("Deleted {}: {}.\n", count_of(std::ssize(names), "workload"),
                                    some_of(names)));
    return ExitCode::success;
  }
};

}  // namespace

Commands workload_commands() {
  return {
      {.name = "workload list",
       .summary = "List the workloads of a cluster, each with its state.",
       .examples = "xpk workload list --cluster demo\n"
                   "xpk workload list --cluster demo --all-teams --mine\n"
                   "xpk workload list --cluster demo --filter-by-status QUEUED --output json",
       .handler = argv::reads<WorkloadList>},
      {.name = "workload describe",
       .summary = "Say what state a workload is in, and why.",
       .examples = "xpk workload describe train --cluster demo",
       .handler = argv::reads<WorkloadDescribe>},
      {.name = "workload logs",
       .summary = "Print the log of a workload's first worker, or of any or all.",
       .examples = "xpk workload logs train --cluster demo --follow\n"
                   "xpk workload logs train --cluster demo --slice 1 --worker 3\n"
                   "xpk workload logs train --cluster demo --all --tail 5",
       .handler = argv::reads<WorkloadLogs>},
      {.name = "workload wait",
       .summary = "Wait for a workload's end. Exit 0 on success, 124 on timeout, else 125.",
       .examples = "xpk workload wait train --cluster demo --timeout 3600",
       .handler = argv::reads<WorkloadWait>},
      {.name = "workload exec",
       .summary = "Open a shell in a running worker, or run a command there.",
       .examples = "xpk workload exec train --cluster demo\n"
                   "xpk workload exec train --cluster demo --worker 3 -- ls -l /tmp",
       .handler = argv::reads<WorkloadExec>},
      {.name = "workload suspend",
       .summary = "Stop a workload's pods and free its chips, until it is resumed.",
       .examples = "xpk workload suspend train --cluster demo",
       .handler = argv::changes<WorkloadSwitch<false>>},
      {.name = "workload resume",
       .summary = "Queue a suspended workload again. Its command starts from the top.",
       .examples = "xpk workload resume train --cluster demo",
       .handler = argv::changes<WorkloadSwitch<true>>},
      {.name = "workload delete",
       .summary = "Delete one workload or, if you agree, all that match.",
       .examples = "xpk workload delete --cluster demo --workload train\n"
                   "xpk workload delete --cluster demo --filter-by-status FAILED",
       .handler = argv::changes<WorkloadDelete>},
  };
}

}  // namespace xpk::commands
