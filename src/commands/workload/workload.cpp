#include <fmt/format.h>

#include "named.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/workload/request.hpp"
#include "xpk/flow/workloads.hpp"
#include "xpk/workload/listing.hpp"

namespace xpk::commands {
namespace {

/// The workloads that a command picks.
struct Picked : InNamespace {
  std::optional<std::string> operand{};
  workload::FilterOptions filter_options{};

  void bind_filter(Flags& flags) {
    flags.section("Which workloads");
    flags.add("WORKLOAD", operand, "The one of exactly this name, or the members of that sweep.");
    flags.add("--workload WORKLOAD", filter_options.name, "Another way to name it.");
    flags.add("--filter-by-job REGEX", filter_options.pattern,
              "Those whose name has a match for this.");
    flags.add("--filter-by-status STATUS", filter_options.status, "Those in this state.").choices =
        workload::status_filters();
    flags.add("--mine", filter_options.only_mine, "Those that you submitted.");
  }

  workload::Filter check_filter(Problems& problems) {
    filter_options.name = one_name(problems, operand, filter_options.name);
    return {problems, filter_options};
  }
};

struct Awaited {
  Verdict verdict;
  std::vector<kube::Workload> workloads;  ///< As they are in the end.
};

Awaited await(Session& session, const NamedWorkload& named, std::chrono::seconds timeout) {
  const auto [backend, wanted] = named.begin(session);
  const auto [subject, status, members] = flow::find_any(session.run(), backend, wanted);
  if (!status) {
    const flow::SweepWaited waited = flow::wait_for_sweep(session.run(), subject, members, timeout);
    return {Verdict::of(subject, waited), kube::in_listing_order(waited.members)};
  }
  const flow::Waited waited = flow::wait_for(session.run(), subject, *status, {.timeout = timeout});
  const bool is_deleted = waited.outcome == flow::Waited::Outcome::deleted;
  return {Verdict::of(waited), std::vector(is_deleted ? 0 : 1, waited.status.summary())};
}

void print_workloads(Session& session, std::span<const kube::Workload> workloads,
                     bool all_teams = false) {
  Json items = Json::array();
  if (!session.prints_text()) {
    for (const kube::Workload& workload : workloads) items.push_back(workload::json_of(workload));
  }
  session.print(items, session.width() ? workload::overview_of(workloads, all_teams, wall_time(),
                                                               session.terminal())
                                       : workload::table_of(workloads, all_teams));
}

struct WorkloadList : Picked {
  bool all_teams = false;
  std::optional<std::string> awaited;
  WaitOptions waiting;

  void bind(Flags& flags) {
    bind_filter(flags);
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
    const workload::Filter filter = check_filter(session.problems());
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
    const auto [verdict, workloads] =
        await(session, {{*this}, awaited, filter_options.name}, timeout);
    session.run().stop_unless_real();
    session.console().say(verdict.sentence);
    print_workloads(session, filter.apply(workloads));
    return verdict.code;
  }
};

struct WorkloadDescribe : NamedWorkload {
  bool wants_holders = false;
  bool prints_spec = false;

  void bind(Flags& flags) {
    may_be_past = true;
    NamedWorkload::bind(flags);
    flags.add("--holders", wants_holders,
              "Find what holds the quota even among more than 500 workloads, which is slow.");
    flags.add("--print-spec", prints_spec,
              "Print only the spec that it was submitted with, for `workload create --file`.");
  }

  ExitCode run(Session& session) const {
    if (prints_spec && wants_holders)
      session.problems().note("--holders has no effect with --print-spec.");
    if (prints_spec) return print_recorded_spec(session, *this);
    const auto [backend, subject] = begin(session);
    monitor::Description description =
        flow::describe_workload(session.run(), backend, subject,
                                wants_holders ? monitor::Rivals::always : monitor::Rivals::if_few);
    description.advice = session.hints().completed(description.advice);
    if (!description.log_command.empty())
      description.log_command = session.hints().command(description.log_command);
    session.print(monitor::as_json(description), monitor::as_text(description, session.width()));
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
    const Verdict verdict = await(session, *this, waiting.check(session)).verdict;
    session.print(verdict.document, verdict.sentence + "\n");
    return verdict.code;
  }
};

/// `workload resume`, or else `workload suspend`.
template <bool Resumes>
struct WorkloadSwitch : NamedWorkload {
  ExitCode run(Session& session) const {
    const auto [backend, subject] = begin(session);
    const auto [is_a_sweep, changed] = flow::set_active(session.run(), backend, subject, Resumes);
    const char* news = Resumes ? "is back in its queue" : "is suspended, and gives up its chips";
    if (changed.empty()) news = Resumes ? "is not suspended" : "is suspended already";
    Json document = {{"name", subject.name},
                     {"namespace", subject.space},
                     {"suspended", !Resumes},
                     {"changed", !changed.empty()}};
    std::string text = fmt::format("Workload {} {}.\n", subject.name, news);
    if (is_a_sweep) {
      document["members"] = changed;
      text = fmt::format("{} {} of sweep {}.\n", Resumes ? "Resumed" : "Suspended",
                         count_of(std::ssize(changed), "workload"), subject.name);
    }
    session.print(document, text);
    return ExitCode::success;
  }
};

struct WorkloadDelete : Picked {
  void bind(Flags& flags) {
    bind_filter(flags);
    InNamespace::bind(flags);
  }

  ExitCode run(Session& session) {
    const workload::Filter filter = check_filter(session.problems());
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
       .handler = argv::reads<WorkloadList>,
       .more_formats = {"wide"},
       .aliases = {"ls"}},
      {.name = "workload describe",
       .summary = "Say what state a workload is in, and why.",
       .examples = "xpk workload describe train --cluster demo",
       .handler = argv::reads<WorkloadDescribe>},
      {.name = "workload wait",
       .summary = "Wait for the end of a workload or a sweep. Exit 0 on success, 124 on timeout, "
                  "else 125.",
       .examples = "xpk workload wait train --cluster demo --timeout 3600",
       .handler = argv::reads<WorkloadWait>},
      {.name = "workload suspend",
       .summary = "Stop a workload's pods and free its chips, until it is resumed.",
       .examples = "xpk workload suspend train --cluster demo",
       .handler = argv::changes<WorkloadSwitch<false>>},
      {.name = "workload resume",
       .summary = "Queue a suspended workload again. Its command starts from the top.",
       .examples = "xpk workload resume train --cluster demo",
       .handler = argv::changes<WorkloadSwitch<true>>},
      {.name = "workload delete",
       .summary = "Delete one workload or sweep or, if you agree, all that match.",
       .examples = "xpk workload delete train --cluster demo\n"
                   "xpk workload delete --cluster demo --filter-by-status FAILED",
       .handler = argv::changes<WorkloadDelete>,
       .aliases = {"cancel"}},
  };
}

}  // namespace xpk::commands
