#include "xpk/workload/delete.hpp"

#include <fmt/format.h>

#include "xpk/access/old_upstream.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/owners.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/views.hpp"

namespace xpk::workload {
namespace {

std::string loss_of(const Stored& jobset) {
  return jobset.state.empty() ? jobset.name : jobset.name + " (" + jobset.condition() + ")";
}

/// Adds what goes before and after the steps that `delete_them` adds, given those they follow.
void add_batch(plan::Plan& plan, const kube::Context& context, const std::string& space,
               std::span<const Stored> jobsets,
               const std::function<plan::StepIds(const plan::StepIds&)>& delete_them) {
  Strings records;
  plan::StepIds before;
  for (const Stored& jobset : jobsets) {
    if (!jobset.record.empty()) records.push_back(jobset.record);
    if (jobset.pathways_job.empty()) continue;
    before.push_back(plan.add(
        old_upstream::delete_pathways_job(context, space, jobset.name, jobset.pathways_job)));
  }
  const plan::StepIds deleted = delete_them(before);
  if (records.empty()) return;
  plan.add({.title = jobsets.size() == 1 ? "Take it off the queue" : "Take them off the queue",
            .action = kube::remove_workloads(context, space, records),
            .after = deleted});
}

/// Lists Kueue's record of the JobSet or, if it had none, the JobSet itself. One who may list the
/// records need not have the right to get one.
plan::Step get_state(const kube::Context& context, const Stored& jobset) {
  if (jobset.record.empty()) return get_jobset(context, jobset.summary.space, jobset.name);
  kube::Collection record = kube::workload_collection(split(jobset.summary.api_version, '/').back(),
                                                      jobset.summary.space);
  record.what = "the state of " + jobset.name;
  record.query = "fieldSelector=metadata.name%3D" + jobset.record;
  return kube::get_page(context, record);
}

}  // namespace

plan::Plan plan_delete(const kube::Context& context, const std::string& space,
                       std::span<const Stored> jobsets) {
  constexpr std::size_t per_call = 250;
  plan::Plan plan;
  for (std::size_t first = 0; first < jobsets.size(); first += per_call) {
    const auto batch = jobsets.subspan(first, std::min(per_call, jobsets.size() - first));
    Strings names;
    Strings losses;
    for (const Stored& jobset : batch) {
      names.push_back(jobset.name);
      losses.push_back(loss_of(jobset));
    }
    add_batch(plan, context, space, batch, [&](const plan::StepIds& after) {
      return plan::StepIds{plan.add({
          .title = names.size() == 1 ? "Delete workload " + names[0]
                                     : fmt::format("Delete {} workloads", names.size()),
          .action = kube::remove(context, kube::jobsets, space, names),
          .effect = plan::Effect::destroy,
          .after = after,
          .loss = join(losses, "\n"),
      })};
    });
  }
  return plan;
}

ExactDeletion plan_delete_exactly(const kube::Context& context, const std::string& space,
                                  std::span<const Stored> jobsets) {
  plan::Plan plan;
  plan::StepIds steps;
  add_batch(plan, context, space, jobsets, [&](const plan::StepIds& after) {
    for (const Stored& jobset : jobsets) {
      plan::Run run = kube::remove_exactly(context, jobsets_path(space) + "/" + jobset.name,
                                           jobset.uid, kube::Propagation::background);
      run.tolerated.push_back(plan::ErrorKind::conflict);
      steps.push_back(plan.add({.title = "Delete workload " + jobset.name,
                                .action = std::move(run),
                                .effect = plan::Effect::destroy,
                                .after = after,
                                .loss = loss_of(jobset)}));
    }
    return steps;
  });
  return {std::move(plan), std::move(steps)};
}

Survey Survey::read(plan::Executor& executor, const kube::Context& context,
                    const std::string& space, std::span<const kube::Workload> records) {
  std::set<std::string> recorded;
  for (const kube::Workload& record : records) recorded.insert(record.owner_uid);
  Survey survey;
  const auto take = [&](const Json& object) {
    if (std::string owner = old_upstream::pathways_job_of(object); !owner.empty()) {
      survey.pathways_jobs[kube::uid_of(object)] = std::move(owner);
    } else if (!at(object, "/metadata/ownerReferences").empty()) {
      return;  // It is a part of another kind of job, which has the record.
    }
    if (recorded.contains(kube::uid_of(object)) || kube::is_being_deleted(object)) return;
    if (kube::JobSet jobset = kube::JobSet::parse(object); jobset.is_in_a_queue())
      survey.unrecorded.push_back(std::move(jobset.summary));
  };
  kube::visit_all(
      executor, context, {.what = "the JobSets", .path = jobsets_path(space)}, [&] { survey = {}; },
      take);
  return survey;
}

std::set<std::string> find_dropped(plan::Executor& executor, const kube::Context& context,
                                   std::span<const Stored> jobsets, const Filter& filter) {
  std::set<std::string> dropped;
  std::vector<plan::Step> reads;
  for (const Stored& jobset : jobsets) {
    if (!filter.may_drop(jobset.summary)) continue;
    dropped.insert(jobset.uid);
    reads.push_back(get_state(context, jobset));
  }
  std::vector<kube::Workload> now;
  for (const plan::Outcome& reply : executor.read(std::move(reads))) {
    for (const Json& object : kube::items_of(reply)) {
      now.push_back(kube::kind_of(object) == "JobSet" ? kube::JobSet::parse(object).summary
                                                      : kube::Workload::parse(object));
    }
  }
  for (const kube::Workload& picked : filter.apply(std::move(now))) dropped.erase(picked.owner_uid);
  return dropped;
}

std::vector<Stored> jobsets_of(std::span<const kube::Workload> workloads, const std::string& me) {
  std::vector<Stored> jobsets;
  std::set<std::string> seen;
  for (const kube::Workload& workload : workloads) {
    if (workload.owner_kind != "JobSet" || !seen.insert(workload.owner_uid).second) continue;
    jobsets.push_back({.name = workload.name,
                       .uid = workload.owner_uid,
                       .record = workload.object_name,
                       .state = std::string(kube::name_of(workload.state)),
                       .owner = kube::is_anothers(workload.submitter, me) ? workload.submitter : "",
                       .summary = workload});
  }
  return jobsets;
}

}  // namespace xpk::workload
