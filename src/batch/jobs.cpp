#include "xpk/batch/jobs.hpp"

#include <ranges>

#include <fmt/format.h>

#include "xpk/base/suggestions.hpp"
#include "xpk/base/table.hpp"
#include "xpk/batch/manifest.hpp"
#include "xpk/batch/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::batch {
namespace {

std::string time_between(const std::string& start, WallTime end) {
  const std::optional<WallTime> from = parse_time(start);
  if (!from) return "<none>";
  return describe(std::chrono::floor<std::chrono::seconds>(std::max(end, *from) - *from));
}

}  // namespace

Job Job::parse(const Json& object) {
  const kube::Workload summary = kube::JobSet::parse(object).summary;
  return {.name = summary.name,
          .uid = summary.owner_uid,
          .record = kube::workload_name_for("Job", summary.name, summary.owner_uid),
          .profile = kube::label_of(object, kube::label::profile),
          .queue = kube::label_of(object, kube::label::queue),
          .script = kube::annotation_of(object, script_annotation),
          .owner = summary.submitter,
          .team = summary.team,
          .state = summary.state,
          .message = summary.message,
          .pods = number_at(object, "/spec/completions"),
          .succeeded = number_at(object, "/status/succeeded"),
          .failed = number_at(object, "/status/failed"),
          .created = summary.created,
          .started = text_at(object, "/status/startTime"),
          .ended = kube::has_ended(summary.state) ? summary.since : ""};
}

void Job::learn_from(const kube::Workload& workload) {
  state = workload.state;
  message = workload.message;
  if (state != kube::WorkloadState::running) ended = workload.since;
}

std::vector<Job> read_jobs(plan::Executor& executor, const kube::Context& context,
                           const std::string& space) {
  std::vector<Job> jobs;
  kube::visit_all(
      executor, context, kube::batch_job_collection(space), [&] { jobs.clear(); },
      [&](const Json& object) {
        if (!kube::is_being_deleted(object)) jobs.push_back(Job::parse(object));
      });
  std::ranges::sort(jobs, {}, [](const Job& job) { return std::tie(job.created, job.name); });

  std::map<std::string, Job*> held_back;
  for (Job& job : jobs) {
    if (job.state == kube::WorkloadState::queued) held_back[job.uid] = &job;
  }
  if (held_back.empty()) return jobs;
  for (const kube::Workload& record :
       kube::list_workloads(executor, context, space).value_or(std::vector<kube::Workload>())) {
    if (held_back.contains(record.owner_uid)) held_back[record.owner_uid]->learn_from(record);
  }
  return jobs;
}

std::string table_of(std::span<const Job> jobs, WallTime now, Width width) {
  std::vector<Strings> rows = {
      {"NAME", "PROFILE", "LOCAL QUEUE", "COMPLETIONS", "DURATION", "AGE", "STATE"}};
  for (const Job& job : jobs) {
    rows.push_back({job.name, job.profile, job.queue.empty() ? "<none>" : job.queue,
                    fmt::format("{}/{}", job.succeeded, job.pods),
                    time_between(job.started, parse_time(job.ended).value_or(now)),
                    time_between(job.created, now), std::string(kube::name_of(job.state))});
  }
  if (!width) return format_table(rows);
  for (Strings& row : rows) {  // The profile and the queue are always the same.
    row.erase(row.begin() + 1, row.begin() + 3);
    std::ranges::replace(row, std::string("<none>"), "-");
  }
  return format_table(rows, width);
}

Json json_of(const Job& job) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"name", job.name},
          {"profile", job.profile},
          {"queue", job.queue},
          {"script", job.script},
          {"owner", or_null(job.owner)},
          {"team", or_null(job.team)},
          {"state", kube::name_of(job.state)},
          {"message", job.message},
          {"pods", job.pods},
          {"pods_succeeded", job.succeeded},
          {"pods_failed", job.failed},
          {"created", job.created},
          {"started", or_null(job.started)},
          {"ended", or_null(kube::has_ended(job.state) ? job.ended : "")}};
}

Problem no_such_job(const std::string& name, std::span<const Job> others,
                    const std::string& cluster) {
  Strings names;
  for (const Job& job : others) {
    // The names differ only in their endings, so an ending is what people type.
    if (job.name.ends_with("-" + name)) names.push_back(job.name);
  }
  return {fmt::format("cluster {} has no batch job {}", cluster, name),
          did_you_mean(names, "`xpk job ls` shows all.")};
}

std::vector<Job> pick_jobs(std::span<const Job> jobs, const Strings& names,
                           const std::string& cluster) {
  std::vector<Problem> problems;
  for (const std::string& name : names) {
    if (std::ranges::count(jobs, name, &Job::name) == 0)
      problems.push_back(no_such_job(name, jobs, cluster));
  }
  if (!problems.empty()) throw Error(Fault::failure, std::move(problems));
  std::vector<Job> picked;
  std::ranges::copy_if(jobs, std::back_inserter(picked),
                       [&](const Job& job) { return has(names, job.name); });
  return picked;
}

plan::Plan plan_cancel(const kube::Context& context, const std::string& space,
                       const std::vector<Job>& jobs) {
  Strings names;
  Strings records;
  for (const Job& job : jobs) {
    names.push_back(job.name);
    if (!job.record.empty()) records.push_back(job.record);
  }
  plan::Run companions =
      kube::remove(context, "configmaps,services", space,
                   {fmt::format("--selector={} in ({})", job_label, join(names, ","))});
  companions.tolerated = {plan::ErrorKind::denied};
  plan::Plan plan;
  const plan::StepId deleted = plan.add(
      {.title = fmt::format("Delete {} {}", names.size() == 1 ? "job" : "jobs", some_of(names, 3)),
       .action = kube::remove(context, "jobs.batch", space, names),
       .effect = plan::Effect::destroy});
  // These would go with the Job, but not at once, nor if its submission was cut short.
  plan.add({.title = "Delete the script", .action = std::move(companions), .after = {deleted}});
  if (!records.empty()) {
    plan.add({.title = "Clear the queue's record",
              .action = kube::remove_workloads(context, space, records),
              .after = {deleted}});
  }
  return plan;
}

std::vector<TaskFailure> failed_tasks(const Layout& layout, std::span<const monitor::Pod> pods) {
  const Strings names = task_containers(layout);
  std::map<int, TaskFailure> failures;
  for (const monitor::Pod& pod : pods) {
    for (const monitor::Container& container : pod.containers) {
      const auto index = std::ranges::find(names, container.name) - names.begin();
      const std::int64_t position = pod.worker * layout.tasks_per_pod + index;
      if (index == std::ssize(names) || position >= layout.tasks() || !container.exit_code)
        continue;
      const int id = layout.ids[position];
      failures.erase(id);  // A later try counts.
      if (*container.exit_code != 0) failures[id] = {id, *container.exit_code, container.reason};
    }
  }
  const auto values = std::views::values(failures);
  return {values.begin(), values.end()};
}

}  // namespace xpk::batch
