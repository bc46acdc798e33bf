#include "xpk/workload/delete.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/kube/names.hpp"

namespace xpk::workload {

plan::Plan plan_delete(const kube::Context& context, const std::string& space,
                       std::span<const Stored> jobsets) {
  constexpr std::size_t per_call = 250;
  plan::Plan plan;
  for (std::size_t first = 0; first < jobsets.size(); first += per_call) {
    Strings names;
    Strings uids;
    Strings losses;
    for (const Stored& jobset :
         jobsets.subspan(first, std::min(per_call, jobsets.size() - first))) {
      names.push_back(jobset.name);
      uids.push_back(jobset.uid);
      losses.push_back(jobset.state.empty() ? jobset.name
                                            : jobset.name + " (" + jobset.state + ")");
    }
    const bool is_one = names.size() == 1;
    const plan::StepId deleted = plan.add({
        .title = is_one ? "Delete workload " + names[0]
                        : fmt::format("Delete {} workloads", names.size()),
        .action = kube::remove(context, kube::jobsets, space, names),
        .effect = plan::Effect::destroy,
        .loss = join(losses, "\n"),
    });
    plan::Run tidy =
        kube::remove(context, kube::kueue_workloads, space,
                     {fmt::format("--selector={} in ({})", kube::label::job_uid, join(uids, ","))});
    tidy.tolerated = {plan::ErrorKind::denied, plan::ErrorKind::unknown_kind};
    plan.add({.title = is_one ? "Take it off the queue" : "Take them off the queue",
              .action = std::move(tidy),
              .after = {deleted}});
  }
  return plan;
}

std::vector<Stored> jobsets_of(std::span<const kube::Workload> workloads) {
  std::vector<Stored> jobsets;
  std::set<std::string> seen;
  for (const kube::Workload& workload : workloads) {
    if (workload.owner_kind != "JobSet" || !seen.insert(workload.owner_uid).second) continue;
    jobsets.push_back({.name = workload.name,
                       .uid = workload.owner_uid,
                       .state = std::string(kube::name_of(workload.state))});
  }
  return jobsets;
}

Error no_such_workload(const std::string& name, const std::string& cluster,
                       std::span<const kube::Workload> others) {
  Strings names;
  for (const kube::Workload& workload : others) {
    if (workload.name != name) names.push_back(workload.name);
  }
  return {
      Fault::failure, fmt::format("cluster {} has no workload {}", cluster, name),
      std::string(trim(did_you_mean(nearest(name, names)) + " `xpk workload list` shows all."))};
}

}  // namespace xpk::workload
