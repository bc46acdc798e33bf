#include "xpk/workload/manifest.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/workload/containers.hpp"
#include "xpk/workload/pathways.hpp"

namespace xpk::workload {
namespace {

/// Adds what all the workload's pods have to their containers and volumes.
Json pod_template(const Spec& spec, Json pod, const pod::Placement& placement,
                  std::span<const storage::Mount> mounts, const Strings& mounting) {
  pod.update({
      {"restartPolicy", "Never"},
      {"terminationGracePeriodSeconds", spec.grace_seconds},
      {"dnsPolicy", "ClusterFirstWithHostNet"},
  });
  if (!spec.device.has_gpudirect) pod["hostNetwork"] = true;
  if (spec.needs.uses_account) pod["serviceAccountName"] = kube::service_account;
  if (!spec.pull_secret.empty()) pod["imagePullSecrets"][0]["name"] = spec.pull_secret;
  Json result = pod::make_template(std::move(pod), placement, mounts, mounting);
  result["metadata"]["labels"][kube::label::workload] = spec.name;
  return result;
}

/// For the pods that take the workload's hardware.
Json with_scheduling(const Spec& spec, Json pod) {
  pod["priorityClassName"] = spec.priority;
  if (spec.scheduler == gating_scheduler) {
    pod["schedulingGates"][0]["name"] = fmt::format("{}-{}", gating_scheduler, spec.name);
  } else {
    pod["schedulerName"] = spec.scheduler;
  }
  return pod;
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
void add_slices(Json& jobset, const Spec& spec, const Placement& placement,
                std::span<const storage::Mount> mounts) {
  Json job = replicated(replicated_job, spec.slices, spec.device.vms_per_slice,
                        pod_template(spec, with_scheduling(spec, containers_and_volumes(spec)),
                                     placement.pods, mounts, main_container_names(spec)));
  job["template"]["spec"]["podFailurePolicy"]["rules"] = pod_failure_rules(spec, placement);
  if (placement.one_pool_per_slice) {
    jobset["metadata"]["annotations"][kube::exclusive_topology] = kube::label::node_pool;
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
                          const Placement& placement, std::span<const storage::Mount> mounts) {
  // With no priority class, all heads are equal, and so exclusive placement keeps them apart.
  Json head_pod =
      pod_template(spec, pathways_head(spec, pathways),
                   {.node_selector = {{kube::label::node_pool, kube::pathways_pool}}}, mounts,
                   spec.runs_a_command() ? main_container_names(spec) : Strings());
  Json head = replicated(head_job, 1, 1, std::move(head_pod));
  head["template"]["metadata"]["annotations"][kube::exclusive_topology] = kube::label::host;

  const int vms = spec.device.vms_per_slice;
  Json worker_pod = pod_template(spec, with_scheduling(spec, pathways_worker(spec, pathways)),
                                 placement.pods, mounts, {worker_container, colocated_container});
  worker_pod["spec"]["restartPolicy"] = "OnFailure";
  Json workers = replicated(worker_job, spec.slices, vms, std::move(worker_pod));
  workers["template"]["spec"]["backoffLimit"] =
      std::min<std::int64_t>(std::int64_t{pathways.restarts_per_vm} * vms, INT32_MAX);
  if (placement.one_pool_per_slice) {
    workers["template"]["metadata"]["annotations"][kube::exclusive_topology] =
        kube::label::node_pool;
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

}  // namespace

Json make_jobset(const Spec& spec, const Placement& placement,
                 std::span<const storage::Mount> mounts) {
  Json jobset = kube::object(kube::jobset_api, "JobSet", spec.name, spec.queue.space);
  jobset["metadata"]["labels"] = {{kube::label::queue, spec.queue.name},
                                  {kube::label::workload, spec.name}};
  jobset["spec"]["ttlSecondsAfterFinished"] = spec.ttl_seconds;
  jobset["spec"]["failurePolicy"]["maxRestarts"] = most_restarts(spec, placement);
  if (spec.pathways) {
    add_head_and_workers(jobset, spec, *spec.pathways, placement, mounts);
  } else {
    add_slices(jobset, spec, placement, mounts);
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
    job.merge_patch(kube::object("batch/v1", "Job", name, kube::space_of(jobset)));
    jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace xpk::workload
