#include "xpk/workload/manifest.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/workload/containers.hpp"
#include "xpk/workload/pathways.hpp"

namespace xpk::workload {
namespace {

constexpr auto exclusive_topology = "alpha.jobset.sigs.k8s.io/exclusive-topology";

/// What all pods have, around their containers and volumes.
Json pod_template(const Spec& spec, Json pod) {
  pod.update({
      {"restartPolicy", "Never"},
      {"terminationGracePeriodSeconds", spec.grace_seconds},
      {"dnsPolicy", "ClusterFirstWithHostNet"},
  });
  if (!spec.device.has_gpudirect) pod["hostNetwork"] = true;
  if (spec.needs.uses_account) pod["serviceAccountName"] = kube::service_account;
  if (!spec.pull_secret.empty()) pod["imagePullSecrets"][0]["name"] = spec.pull_secret;
  return {{"metadata", {{"labels", {{kube::label::workload, spec.name}}}}},
          {"spec", std::move(pod)}};
}

/// That of the pods which take the workload's hardware.
Json placed_pod_template(const Spec& spec, const Placement& placement, Json containers) {
  Json result = pod_template(spec, std::move(containers));
  if (!placement.pod_annotations.empty()) {
    result["metadata"]["annotations"] = placement.pod_annotations;
  }
  Json& pod = result["spec"];
  pod["priorityClassName"] = spec.priority;
  if (spec.scheduler == gating_scheduler) {
    pod["schedulingGates"][0]["name"] = fmt::format("{}-{}", gating_scheduler, spec.name);
  } else {
    pod["schedulerName"] = spec.scheduler;
  }
  if (!placement.node_selector.empty()) pod["nodeSelector"] = placement.node_selector;
  if (!placement.node_requirements.empty()) {
    pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
       ["nodeSelectorTerms"][0]["matchExpressions"] = placement.node_requirements;
  }
  if (spec.device.kind != hardware::Kind::cpu) {
    pod["tolerations"][0] = {{"key", spec.device.resource()}, {"operator", "Exists"}};
  }
  for (const Json& toleration : placement.tolerations) pod["tolerations"].push_back(toleration);
  add_gpu_support(result, spec.device, placement.gpus);
  return result;
}

Json replicated(const char* name, int replicas, int pods, Json pod_template) {
  Json job = {{"parallelism", pods},
              {"completions", pods},
              {"completionMode", "Indexed"},
              {"backoffLimit", 0},
              {"template", std::move(pod_template)}};
  return {{"name", name}, {"replicas", replicas}, {"template", {{"spec", std::move(job)}}}};
}

int most_restarts(const Spec& spec, const Placement& placement) {
  constexpr int for_lost_nodes = 20;
  return spec.max_restarts.value_or(placement.is_interruptible ? for_lost_nodes : 0);
}

/// A pod that fails fails its Job either way. These rules give the failure the reason
/// PodFailurePolicy when it calls for no restart, and the JobSet fails on that reason.
Json pod_failure_rules(const Spec& spec, const Placement& placement) {
  std::vector<int> codes = spec.restart_exit_codes;
  // Restarts that nobody asked for are not spent on a command that is not found.
  if (!spec.max_restarts && placement.is_interruptible) std::erase(codes, 127);
  Json rules;
  // The first rule that matches decides, so the code of a pod that lost its node is not looked at.
  rules[0]["action"] = "Count";
  rules[0]["onPodConditions"][0] = {{"type", "DisruptionTarget"}, {"status", "True"}};
  for (const std::string& container : main_container_names(spec)) {
    rules.push_back({{"action", "FailJob"},
                     {"onExitCodes",
                      {{"containerName", container}, {"operator", "NotIn"}, {"values", codes}}}});
  }
  return rules;
}

/// The command runs on every VM.
void add_slices(Json& jobset, const Spec& spec, const Placement& placement) {
  Json job = replicated(replicated_job, spec.slices, spec.device.vms_per_slice,
                        placed_pod_template(spec, placement, containers_and_volumes(spec)));
  job["template"]["spec"]["podFailurePolicy"]["rules"] = pod_failure_rules(spec, placement);
  if (placement.one_pool_per_slice) {
    jobset["metadata"]["annotations"][exclusive_topology] = kube::label::node_pool;
  }
  jobset["spec"]["replicatedJobs"][0] = std::move(job);
  jobset["spec"]["failurePolicy"]["rules"][0] = {
      {"name", "failurePolicyRule0"},
      {"action", "FailJobSet"},
      {"onJobFailureReasons", Json::array({"PodFailurePolicy"})},
  };
}

/// A lost worker makes the command exit like any other error, so every failure counts for a
/// restart.
void add_head_and_workers(Json& jobset, const Spec& spec, const Pathways& pathways,
                          const Placement& placement) {
  // With no priority class, all heads are equal, and so exclusive placement keeps them apart.
  Json head_pod = pod_template(spec, pathways_head(spec, pathways));
  head_pod["spec"]["nodeSelector"][kube::label::node_pool] = kube::pathways_pool;
  Json head = replicated(head_job, 1, 1, std::move(head_pod));
  head["template"]["metadata"]["annotations"][exclusive_topology] = kube::label::host;

  const int vms = spec.device.vms_per_slice;
  Json worker_pod = placed_pod_template(spec, placement, pathways_worker(spec, pathways));
  worker_pod["spec"]["restartPolicy"] = "OnFailure";
  Json workers = replicated(worker_job, spec.slices, vms, std::move(worker_pod));
  workers["template"]["spec"]["backoffLimit"] =
      std::min<std::int64_t>(std::int64_t{pathways.restarts_per_vm} * vms, INT32_MAX);
  if (placement.one_pool_per_slice) {
    workers["template"]["metadata"]["annotations"][exclusive_topology] = kube::label::node_pool;
  }

  Json& policies = jobset["spec"];
  policies["replicatedJobs"] = Json::array({head, workers});
  policies["coordinator"]["replicatedJob"] = head_job;
  policies["network"] = {{"enableDNSHostnames", true}, {"publishNotReadyAddresses", true}};
  policies["failurePolicy"]["restartStrategy"] = "Recreate";
  policies["startupPolicy"]["startupPolicyOrder"] = "InOrder";
  if (pathways.is_headless) return;
  policies["successPolicy"] = {{"operator", "All"},
                               {"targetReplicatedJobs", Json::array({head_job})}};
}

/// Those of a replicated job that run the user's code, or read and write for it.
Strings mounting_containers(const Spec& spec, std::string_view job) {
  if (job == worker_job) return {worker_container, colocated_container};
  return spec.runs_a_command() ? main_container_names(spec) : Strings();
}

}  // namespace

Json make_jobset(const Spec& spec, const Placement& placement,
                 std::span<const storage::Mount> mounts) {
  Json jobset = kube::object(kube::jobset_api, "JobSet", spec.name, spec.space);
  jobset["metadata"]["labels"] = {{kube::label::queue, spec.queue},
                                  {kube::label::workload, spec.name}};
  jobset["spec"]["ttlSecondsAfterFinished"] = spec.ttl_seconds;
  jobset["spec"]["failurePolicy"]["maxRestarts"] = most_restarts(spec, placement);
  if (spec.pathways) {
    add_head_and_workers(jobset, spec, *spec.pathways, placement);
  } else {
    add_slices(jobset, spec, placement);
  }
  for (Json& job : jobset["spec"]["replicatedJobs"]) {
    storage::add_mounts(job["template"]["spec"]["template"], mounts,
                        mounting_containers(spec, text_at(job, "/name")));
  }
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
