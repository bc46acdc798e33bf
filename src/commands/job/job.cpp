#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/commands/commands.hpp"
#include "xpk/commands/results.hpp"
#include "xpk/flow/jobs.hpp"

namespace xpk::commands {
namespace {

void check_job_name(Problems& problems, const std::string& name) {
  if (is_dns_label(name)) return;
  problems.add(fmt::format("a job's name cannot be '{}'", name),
               "Give one that `xpk job ls` shows.");
}

struct NamedJob : InTeam<> {
  std::string name;

  void bind(Flags& flags) {
    flags.section("Job");
    flags.add("JOB", name, "The job.");
    InTeam::bind(flags);
  }

  /// Checks the name, and begins the session.
  std::pair<flow::Backend&, monitor::Subject> begin(Session& session) const {
    check_job_name(session.problems(), name);
    flow::Backend& backend = session.begin(target);
    return {backend, {backend.assumed_link(), backend.target().space, name, /*is_job=*/true}};
  }
};

struct JobList : InTeam<> {
  ExitCode run(Session& session) const {
    flow::Backend& backend = session.begin(target);
    const std::vector<batch::Job> jobs =
        flow::list_jobs(session.run(), backend, backend.target().space);
    Json items = Json::array();
    for (const batch::Job& job : jobs) items.push_back(batch::json_of(job));
    session.print(items, batch::table_of(jobs, wall_time(), session.width()));
    return ExitCode::success;
  }
};

struct JobInfo : NamedJob {
  ExitCode run(Session& session) const {
    const auto [backend, job] = begin(session);
    const batch::Info info = flow::describe_job(session.run(), backend, job);
    session.print(batch::as_json(info), batch::as_text(info));
    return ExitCode::success;
  }
};

struct JobLogs : NamedJob {
  std::optional<std::string> tail;

  void bind(Flags& flags) {
    NamedJob::bind(flags);
    flags.section("Job");
    flags.add("--tail N", tail, "Only the last N lines of each task.");
  }

  ExitCode run(Session& session) const {
    std::optional<int> lines;
    if (tail) lines = check_number(session.problems(), "--tail", *tail, {0});
    const auto [backend, job] = begin(session);
    LogPrinter printer(session, process::Stream::out);
    flow::read_job_logs(session.run(), backend, job, lines, printer.opener());
    printer.finish();
    return ExitCode::success;
  }
};

struct JobCancel : InTeam<> {
  Strings names;

  void bind(Flags& flags) {
    flags.section("Jobs");
    flags.add("JOB", names, "The jobs. If one does not exist, none is cancelled.");
    InTeam::bind(flags);
  }

  ExitCode run(Session& session) const {
    if (names.empty())
      session.problems().add("no job is named", "Give its name. `xpk job ls` shows them.");
    for (const std::string& name : names) check_job_name(session.problems(), name);
    flow::Backend& backend = session.begin(target);
    const Strings cancelled =
        flow::cancel_jobs(session.run(), backend, backend.target().space, names);
    session.print({{"cancelled", cancelled}},
                  fmt::format("Cancelled {}: {}.\n", count_of(std::ssize(cancelled), "job"),
                              some_of(cancelled)));
    return ExitCode::success;
  }
};

}  // namespace

Commands job_commands() {
  return {
      {.name = "job ls",
       .summary = "List the batch jobs of a cluster.",
       .examples = "xpk job ls --cluster demo",
       .handler = argv::reads<JobList>,
       .aliases = {"list"}},
      {.name = "job info",
       .summary = "Show a batch job's script, mounts, pods and variables.",
       .examples = "xpk job info xpk-def-app-profile-slurm-b7x2k --cluster demo",
       .handler = argv::reads<JobInfo>},
      {.name = "job logs",
       .summary = "Print what the tasks of a batch job have written.",
       .examples = "xpk job logs xpk-def-app-profile-slurm-b7x2k --cluster demo",
       .handler = argv::reads<JobLogs>},
      {.name = "job cancel",
       .summary = "Delete batch jobs, with their pods and logs.",
       .examples = "xpk job cancel xpk-def-app-profile-slurm-b7x2k --cluster demo",
       .handler = argv::changes<JobCancel>,
       .aliases = {"delete"}},
  };
}

}  // namespace xpk::commands
