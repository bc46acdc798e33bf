#include <fmt/format.h>

#include "batch_commands.hpp"
#include "batch_follow.hpp"
#include "log_printer.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/batch/info.hpp"

namespace xpk::cli {
namespace {

void check_job_name(Problems& problems, const std::string& name) {
  if (is_dns_label(name)) return;
  problems.add(fmt::format("a job's name cannot be '{}'", name),
               "Give one that `xpk job ls` shows.");
}

monitor::Subject job_on(const access::Link& link, const std::string& name) {
  return {.link = link, .space = kube::default_namespace, .name = name, .is_job = true};
}

plan::Plan outline_job_list(const kube::Context& context) {
  return plan::Plan({kube::get_page(context, kube::batch_job_collection(kube::default_namespace))});
}

struct JobList {
  TargetOptions target;

  void bind(Flags& flags) { cli::bind(flags, target); }

  ExitCode run(Session& session) const {
    const access::Target cluster = session.begin(target);
    if (session.is_dry_run()) {
      session.show(outline_job_list(access::Link::assumed(cluster).context));
      return ExitCode::success;
    }
    std::vector<batch::Job> jobs;
    session.connect(cluster, [&](const access::Link& trial) {
      jobs = batch::read_jobs(session.executor(), trial.context, kube::default_namespace);
    });
    Json items = Json::array();
    for (const batch::Job& job : jobs) items.push_back(batch::json_of(job));
    session.print(items, batch::table_of(jobs, wall_time()));
    return ExitCode::success;
  }
};

struct JobInfo {
  std::string name;
  TargetOptions target;

  void bind(Flags& flags) {
    flags.section("Job");
    flags.add("JOB", name, "The job.");
    cli::bind(flags, target);
  }

  ExitCode run(Session& session) const {
    check_job_name(session.problems(), name);
    const access::Target cluster = session.begin(target);
    if (session.is_dry_run()) {
      session.show(batch::outline_info(job_on(access::Link::assumed(cluster), name)));
      return ExitCode::success;
    }
    batch::Info info{};
    session.connect(cluster, [&](const access::Link& trial) {
      info = batch::read_info(session.executor(), job_on(trial, name));
    });
    session.print(batch::as_json(info), batch::as_text(info));
    return ExitCode::success;
  }
};

struct JobLogs {
  std::string name;
  std::optional<std::string> tail;
  TargetOptions target;

  void bind(Flags& flags) {
    flags.section("Job");
    flags.add("JOB", name, "The job.");
    flags.add("--tail N", tail, "Only the last N lines of each task.");
    cli::bind(flags, target);
  }

  ExitCode run(Session& session) const {
    check_job_name(session.problems(), name);
    std::optional<int> lines;
    if (tail) lines = check_number(session.problems(), "--tail", *tail, {0});
    std::optional<monitor::Status> status;
    const access::Link link =
        session.connect(session.begin(target), [&](const access::Link& trial) {
          status = monitor::read_status(session.executor(), job_on(trial, name));
        });
    const monitor::Subject subject = job_on(link, name);
    LogPrinter printer(session, {}, process::Stream::out);
    monitor::LogReader reader(subject, {}, lines, of_tasks_only(printer.sink()));
    if (session.is_dry_run()) {
      plan::Plan plan = monitor::outline_status(subject);
      plan.add(kube::get_page(link.context, monitor::pod_collection(subject, {})));
      session.show(plan.then(plan::Plan({reader.outline("<POD>", "<CONTAINER>", false)})));
      return ExitCode::success;
    }
    if (!link.rehearses()) {
      reader.read(session.executor(),
                  monitor::read_pods_with_logs(session.executor(), subject,
                                               status ? status->jobset : kube::JobSet(), {}));
    }
    if (!status && !reader.has_found_a_log()) {
      throw Error(
          Fault::failure,
          {batch::no_such_job(
              name, batch::read_jobs(session.executor(), link.context, kube::default_namespace),
              link.cluster)});
    }
    if (!status)
      session.console().note("Job " + name + " is gone, and this is the log that it left.");
    if (!reader.has_found_a_log()) {
      session.console().note(fmt::format("Job {} is {}, and none of its pods has a log.", name,
                                         kube::name_of(status->summary().state)));
    }
    printer.finish();
    return ExitCode::success;
  }
};

struct JobCancel {
  Strings names;
  TargetOptions target;

  void bind(Flags& flags) {
    flags.section("Jobs");
    flags.add("JOB", names, "The jobs. If one does not exist, none is cancelled.");
    cli::bind(flags, target);
  }

  ExitCode run(Session& session) const {
    if (names.empty())
      session.problems().add("no job is named", "Give its name. `xpk job ls` shows them.");
    for (const std::string& name : names) check_job_name(session.problems(), name);
    const access::Target cluster = session.begin(target);
    std::vector<batch::Job> jobs;
    if (session.is_dry_run()) {
      const kube::Context context = access::Link::assumed(cluster).context;
      for (const std::string& name : names) jobs.push_back({.name = name, .record = "<RECORD>"});
      session.show(outline_job_list(context).then(
          batch::plan_cancel(context, kube::default_namespace, jobs)));
      return ExitCode::success;
    }
    const access::Link link = session.connect(cluster, [&](const access::Link& trial) {
      jobs = batch::pick_jobs(
          batch::read_jobs(session.executor(), trial.context, kube::default_namespace), names,
          trial.cluster);
    });
    if (session.carry_out(batch::plan_cancel(link.context, kube::default_namespace, jobs)) ==
        Session::Verdict::done) {
      Strings cancelled;
      for (const batch::Job& job : jobs) cancelled.push_back(job.name);
      session.print({{"cancelled", cancelled}},
                    fmt::format("Cancelled {}: {}.\n", count_of(std::ssize(jobs), "job"),
                                some_of(cancelled)));
    }
    return ExitCode::success;
  }
};

}  // namespace

std::vector<Command> job_commands() {
  return {
      {.name = "job ls",
       .summary = "List the batch jobs of a cluster.",
       .examples = "xpk job ls --cluster demo",
       .kind = Command::Kind::reads,
       .declare = declare<JobList>},
      {.name = "job info",
       .summary = "Show a batch job's script, mounts, pods and variables.",
       .examples = "xpk job info xpk-def-app-profile-slurm-b7x2k --cluster demo",
       .kind = Command::Kind::reads,
       .declare = declare<JobInfo>},
      {.name = "job logs",
       .summary = "Print what the tasks of a batch job have written.",
       .examples = "xpk job logs xpk-def-app-profile-slurm-b7x2k --cluster demo",
       .kind = Command::Kind::reads,
       .declare = declare<JobLogs>},
      {.name = "job cancel",
       .summary = "Delete batch jobs, with their pods and logs.",
       .examples = "xpk job cancel xpk-def-app-profile-slurm-b7x2k --cluster demo",
       .kind = Command::Kind::changes,
       .declare = declare<JobCancel>},
  };
}

}  // namespace xpk::cli
