#include "xpk/queueing/checks.hpp"

#include <fmt/format.h>

#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::queueing {

void check_existence(Problems& problems, const QueueRef& queue, const Strings& present,
                     const access::Link& link) {
  if (has(present, queue.name)) return;
  Strings words = {"printf", "%s"};
  if (present.empty() && queue.space != kube::default_namespace)
    words.push_back(kube::object("v1", "Namespace", queue.space).dump());
  Json missing = queue.identity();
  missing["spec"]["clusterQueue"] = queue.cluster_queue;
  words.push_back(missing.dump());
  problems.add(
      fmt::format("namespace {} of cluster {} has no queue {}", queue.space, link.cluster,
                  queue.name),
      fmt::format(
          "{} it with:\n{} | {}",
          present.empty() ? "Create" : "Pass one of " + some_of(present) + " as --queue, or create",
          shell_join(words), shell_join(kube::apply(link.context, {}).argv)));
}

void check_quota(Problems& problems, const Json& job, const Queue& queue) {
  for (const auto& [resource, needed] : requests_of(pod_sets_of(job).at(0))) {
    std::optional<double> most;
    for (const Quota& quota : queue.quotas) {
      if (quota.resource == resource) most = std::max(most.value_or(0), amount_of(quota.nominal));
    }
    if (most && (needed <= *most || queue.can_borrow)) continue;
    const bool has_flag = !most && (resource == "cpu" || resource == "memory");
    problems.note(
        fmt::format("The queue has {} quota of {}, so Kueue will keep the job waiting. {}",
                    most ? "too small a" : "no", resource,
                    has_flag ? fmt::format("To give it one, repeat the command that made the "
                                           "cluster or the pool with --{}-limit.",
                                           resource)
                             : "`xpk info` shows the quotas."));
  }
}

}  // namespace xpk::queueing
