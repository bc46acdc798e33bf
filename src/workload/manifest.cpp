#include "xpk/workload/manifest.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/workload/containers.hpp"

namespace xpk::workload {
namespace {

Json away_from_the_default_pool() {
  const Json expression = {{"key", kube::label::node_pool},
                           {"operator", "NotIn"},
                           {"values", Json::array({kube::default_pool})}};
  const Json term = {{"matchExpressions", Json::array({expression})}};
  return {{"nodeAffinity",
           {{"requiredDuringSchedulingIgnoredDuringExecution",
             {{"nodeSelectorTerms", Json::array({term})}}}}}};
}

Json pod_template(const Spec& spec, const Placement& placement) {
  Json pod = containers_and_volumes(spec);
  pod.update({
      {"restartPolicy", "Never"},
      {"priorityClassName", spec.priority},
      {"schedulerName", spec.scheduler},
      {"terminationGracePeriodSeconds", spec.grace_seconds},
      {"hostNetwork", true},
      {"dnsPolicy", "ClusterFirstWithHostNet"},
  });
  if (!placement.node_selector.empty()) pod["nodeSelector"] = placement.node_selector;
  if (!spec.pull_secret.empty()) pod["imagePullSecrets"][0]["name"] = spec.pull_secret;
  if (spec.device.kind == hardware::Kind::cpu) {
    pod["affinity"] = away_from_the_default_pool();
  } else {
    pod["tolerations"][0] = {{"key", spec.device.resource()}, {"operator", "Exists"}};
  }
  Json metadata = {{"labels", {{kube::label::workload, spec.name}}}};
  if (!placement.pod_annotations.empty()) metadata["annotations"] = placement.pod_annotations;
  return {{"metadata", std::move(metadata)}, {"spec", std::move(pod)}};
}

/// A pod that fails fails its Job either way. These rules give the failure the reason
/// PodFailurePolicy when the exit code calls for no restart, and the JobSet fails on that reason.
Json pod_failure_rules(const Spec& spec) {
  Json rules = Json::array();
  for (const std::string& container : main_container_names(spec)) {
    rules.push_back({{"action", "FailJob"},
                     {"onExitCodes",
                      {{"containerName", container},
                       {"operator", "NotIn"},
                       {"values", spec.restart_exit_codes}}}});
  }
  return rules;
}

}  // namespace

Json make_jobset(const Spec& spec, const Placement& placement) {
  Json job = {
      {"parallelism", spec.device.vms_per_slice},
      {"completions", spec.device.vms_per_slice},
      {"completionMode", "Indexed"},
      {"backoffLimit", 0},
      {"podFailurePolicy", {{"rules", pod_failure_rules(spec)}}},
      {"template", pod_template(spec, placement)},
  };
  Json jobset = kube::object(kube::jobset_api, "JobSet", spec.name, spec.space);
  jobset["metadata"]["labels"] = {{kube::label::queue, spec.queue},
                                  {kube::label::workload, spec.name}};
  if (placement.one_pool_per_slice) {
    jobset["metadata"]["annotations"]["alpha.jobset.sigs.k8s.io/exclusive-topology"] =
        kube::label::node_pool;
  }
  jobset["spec"]["ttlSecondsAfterFinished"] = spec.ttl_seconds;
  jobset["spec"]["failurePolicy"]["maxRestarts"] = spec.max_restarts;
  jobset["spec"]["failurePolicy"]["rules"][0] = {
      {"name", "failurePolicyRule0"},
      {"action", "FailJobSet"},
      {"onJobFailureReasons", Json::array({"PodFailurePolicy"})},
  };
  jobset["spec"]["replicatedJobs"][0] = {
      {"name", replicated_job},
      {"replicas", spec.slices},
      {"template", {{"spec", std::move(job)}}},
  };
  for (const Patch& patch : spec.patches) jobset = patch.apply(std::move(jobset));
  return jobset;
}

std::vector<Json> jobs_to_validate(const Json& jobset) {
  std::vector<Json> jobs;
  for (const Json& replicated : at(jobset, "/spec/replicatedJobs")) {
    const std::string name =
        fmt::format("{}-{}-{}", kube::name_of(jobset), text_at(replicated, "/name"),
                    std::max<std::int64_t>(number_at(replicated, "/replicas") - 1, 0));
    Json job = at(replicated, "/template");
    job.merge_patch(kube::object("batch/v1", "Job", name, text_at(jobset, "/metadata/namespace")));
    jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace xpk::workload
