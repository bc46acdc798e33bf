#include "xpk/cluster/delete.hpp"

#include <map>

#include <fmt/format.h>

#include "xpk/cluster/occupancy.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::cluster {

std::optional<Strings> observe_holdings(plan::Executor& executor, const kube::Context& context) {
  const auto workloads = kube::list_workloads(executor, context, "");
  if (!workloads) return std::nullopt;
  std::map<std::string, std::string> states;
  const auto full_name = [](const std::string& space, const std::string& name) {
    return space == kube::default_namespace ? name : space + "/" + name;
  };
  // A JobSet outside any queue has no Workload, and other kinds of job have no JobSet.
  kube::visit_all(
      executor, context,
      {.what = "the JobSets", .path = fmt::format("/apis/{}/jobsets", kube::jobset_api)},
      [&] { states.clear(); },
      [&](const Json& jobset) {
        states[full_name(text_at(jobset, "/metadata/namespace"), kube::name_of(jobset))] =
            kube::is_rehearsal(jobset) ? "rehearsed" : "";
      });
  for (const kube::Workload& workload : *workloads) {
    states[full_name(workload.space, workload.name)] = kube::name_of(workload.state);
  }

  for (const Pod& pod : Occupancy::observe(executor, context).pods) {
    if (!pod.tenant.empty() && !pod.is_of_jobset) states.emplace(pod.tenant, "running");
  }

  Strings running;
  Strings others;
  for (const auto& [name, state] : states) {
    (state == "running" ? running : others)
        .push_back(state.empty() ? name : fmt::format("{} ({})", name, state));
  }
  append(running, others);
  return running;
}

std::string loss_of_cluster(const std::string& name, const std::optional<Strings>& holdings) {
  if (!holdings)
    return fmt::format("Cluster {} is deleted, with all its nodes and any workloads.", name);
  if (holdings->empty()) return "";
  return fmt::format("Cluster {} is deleted, with all its nodes and {}: {}.", name,
                     count_of(std::ssize(*holdings), "workload"), some_of(*holdings, 20));
}

plan::Plan plan_delete(const gcloud::Cluster& cluster, const std::optional<Strings>& holdings) {
  if (cluster.status == gcloud::status::stopping) {
    return plan::Plan({{.title = "Wait for the deletion of cluster " + cluster.ref.name,
                        .action = gcloud::await_transitions(cluster.ref),
                        .effect = plan::Effect::destroy}});
  }
  return plan::Plan(
      {{.title = fmt::format("Delete cluster {} in {}", cluster.ref.name, cluster.ref.location),
        .action = gcloud::delete_cluster(cluster.ref),
        .effect = plan::Effect::destroy,
        .loss = loss_of_cluster(cluster.ref.name, holdings)}});
}

}  // namespace xpk::cluster
