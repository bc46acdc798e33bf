#include "xpk/cluster/delete.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "xpk/cluster/kubernetes/occupancy.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::cluster {

std::optional<Strings> observe_holdings(plan::Executor& executor, const kube::Context& context,
                                        const std::string& space) {
  const std::string scope = kube::scope_of(space);
  const auto workloads = kube::list_workloads(executor, context, space);
  if (!workloads) return std::nullopt;
  std::map<std::string, std::string> states;
  using kube::full_name;
  // A JobSet outside any queue has no Workload, and other kinds of job have no JobSet.
  kube::visit_all(
      executor, context,
      {.what = "the JobSets", .path = fmt::format("/apis/{}/{}jobsets", kube::jobset_api, scope)},
      [&] { states.clear(); },
      [&](const Json& jobset) {
        states[full_name(kube::space_of(jobset), kube::name_of(jobset))] =
            kube::JobSet::parse(jobset).is_rehearsal() ? "rehearsed" : "";
      });
  for (const kube::Workload& workload : *workloads) {
    states[full_name(workload.space, workload.name)] = kube::name_of(workload.state);
  }

  for (const Pod& pod :
       kube::list_any(executor, context, Occupancy::pod_collection(space), Pod::parse)) {
    if (!pod.tenant.empty() && !pod.is_of_jobset) states.emplace(pod.tenant, "running");
  }

  // These have no pod just now, or hold data.
  for (const auto& [kind, path] :
       {std::pair("CronJob", "/apis/batch/v1/" + scope + "cronjobs"),
        std::pair("StatefulSet", "/apis/apps/v1/" + scope + "statefulsets"),
        std::pair("claim", "/api/v1/" + scope + "persistentvolumeclaims")}) {
    const std::string noun = kind;
    kube::visit_all(
        executor, context, {.what = fmt::format("the {}s", noun), .path = path}, [] {},
        [&](const Json& object) {
          if (is_for_services(kube::space_of(object)) ||
              (noun == "claim" && text_at(object, "/status/phase") != "Bound")) {
            return;
          }
          states.emplace(full_name(kube::space_of(object), kube::name_of(object)), noun);
        });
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

Strings observe_leftovers(plan::Executor& executor, const kube::Context& context,
                          const std::string& project) {
  std::set<std::string> sentences;
  kube::visit_all(
      executor, context, {.what = "the volumes", .path = "/api/v1/persistentvolumes"}, [] {},
      [&](const Json& volume) {
        const std::string driver = text_at(volume, "/spec/csi/driver");
        const std::string handle = text_at(volume, "/spec/csi/volumeHandle");
        if (!driver.ends_with(".csi.storage.gke.io") || driver.starts_with("gcsfuse")) return;
        // "projects/P/locations/L/instances/NAME/..." or "modeInstance/L/NAME/...".
        const std::vector<std::string_view> parts = split(handle, '/');
        const bool is_a_path = parts.size() > 5 && parts[0] == "projects";
        if (!driver.starts_with("filestore") || (!is_a_path && parts.size() < 3)) {
          sentences.insert(fmt::format("{} of {} stays, and is billed until you delete it.", handle,
                                       split(driver, '.').front()));
          return;
        }
        sentences.insert(fmt::format(
            "Filestore instance {0} stays, and is billed until you run: gcloud filestore instances "
            "delete {0} --location={1} --project={2}",
            shell_quote(parts[is_a_path ? 5 : 2]), shell_quote(parts[is_a_path ? 3 : 1]),
            shell_quote(is_a_path ? parts[1] : project)));
      });
  return {sentences.begin(), sentences.end()};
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
