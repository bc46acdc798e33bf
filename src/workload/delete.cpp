#include "xpk/workload/delete.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/access/old_upstream.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/owners.hpp"

namespace xpk::workload {

plan::Plan plan_delete(const kube::Context& context, const std::string& space,
                       std::span<const Stored> jobsets) {
  constexpr std::size_t per_call = 250;
  plan::Plan plan;
  for (std::size_t first = 0; first < jobsets.size(); first += per_call) {
    Strings names;
    Strings records;
    Strings losses;
    Strings owners;
    for (const Stored& jobset :
         jobsets.subspan(first, std::min(per_call, jobsets.size() - first))) {
      names.push_back(jobset.name);
      if (!jobset.record.empty()) records.push_back(jobset.record);
      if (jobset.has_pathways_job) owners.push_back(jobset.name);
      losses.push_back(jobset.state.empty() ? jobset.name
                                            : jobset.name + " (" + jobset.condition() + ")");
    }
    plan::StepIds before;
    if (!owners.empty())
      before = {plan.add(old_upstream::delete_pathways_jobs(context, space, owners))};
    const bool is_one = names.size() == 1;
    const plan::StepId deleted = plan.add({
        .title = is_one ? "Delete workload " + names[0]
                        : fmt::format("Delete {} workloads", names.size()),
        .action = kube::remove(context, kube::jobsets, space, names),
        .effect = plan::Effect::destroy,
        .after = before,
        .loss = join(losses, "\n"),
    });
    if (records.empty()) continue;
    plan.add({.title = is_one ? "Take it off the queue" : "Take them off the queue",
              .action = kube::remove_workloads(context, space, records),
              .after = {deleted}});
  }
  return plan;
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
