#pragma once

#include <string>

/// Names that xpk shares with GKE, JobSet, Kueue and the clusters that upstream made.
namespace xpk::kube {

inline constexpr auto default_namespace = "default";
inline constexpr auto default_pool = "default-pool";
/// Where the heads of Pathways workloads run.
inline constexpr auto pathways_pool = "cpu-np";
inline constexpr auto service_account = "xpk-sa";

inline constexpr auto jobset_api = "jobset.x-k8s.io/v1alpha2";
inline constexpr auto kueue_group = "kueue.x-k8s.io";
// In full, because other API groups have kinds of the same names.
inline constexpr auto jobsets = "jobsets.jobset.x-k8s.io";
inline constexpr auto kueue_workloads = "workloads.kueue.x-k8s.io";

/// Has JobSet give each Job the nodes with one value of a label, and no other Job any of them.
inline constexpr auto exclusive_topology = "alpha.jobset.sigs.k8s.io/exclusive-topology";

/// The shape that a pod's slice has, where that is not the shape of its node pool.
inline constexpr auto slice_topology_annotation = "cloud.google.com/gke-tpu-slice-topology";

/// Marks a JobSet or a batch job of a local cluster, and says how its rehearsal went.
inline constexpr auto rehearsal_annotation = "xpk.google.com/rehearsal";
/// Tells the node agent of a local cluster what the pods of a JobSet, a Job or a pod run on.
inline constexpr auto payload_annotation = "xpk.google.com/payload";

/// Who submitted a job, and for which team. Its pod templates have both too, so that Kueue's record
/// of it does.
inline constexpr auto owner_annotation = "xpk.google.com/owner";
inline constexpr auto team_annotation = "xpk.google.com/team";

/// These two hold a `Member` and a `Hold`, and are on the pod templates too.
inline constexpr auto sweep_annotation = "xpk.google.com/sweep";
inline constexpr auto gate_annotation = "xpk.google.com/gate";
/// No LocalQueue has this name. Kueue records a job that names it, and does not admit it.
inline constexpr auto held_queue = "xpk-held";
/// A taint that only the flavor of an added pool has. Kueue sends no job there unless it tolerates
/// this, and so says that it is for that hardware.
inline constexpr auto pool_permit = "xpk.google.com/may-use-pool";

/// Keeps new pods off the nodes that `cluster upgrade` is about to replace.
inline constexpr auto upgrade_taint = "xpk.google.com/upgrading";

/// The name of an object as the user knows it: "NAME" in the default namespace, else "SPACE/NAME".
inline std::string full_name(const std::string& space, const std::string& name) {
  return space == default_namespace ? name : space + "/" + name;
}

namespace label {
inline constexpr auto node_pool = "cloud.google.com/gke-nodepool";
inline constexpr auto tpu_accelerator = "cloud.google.com/gke-tpu-accelerator";
inline constexpr auto tpu_topology = "cloud.google.com/gke-tpu-topology";
inline constexpr auto gpu_accelerator = "cloud.google.com/gke-accelerator";
inline constexpr auto machine_type = "node.kubernetes.io/instance-type";
inline constexpr auto processor = "kubernetes.io/arch";
inline constexpr auto host = "kubernetes.io/hostname";
inline constexpr auto placement_policy = "cloud.google.com/placement-policy-name";
inline constexpr auto queue = "kueue.x-k8s.io/queue-name";
inline constexpr auto time_limit = "kueue.x-k8s.io/max-exec-time-seconds";
inline constexpr auto job_uid = "kueue.x-k8s.io/job-uid";
inline constexpr auto jobset = "jobset.sigs.k8s.io/jobset-name";
inline constexpr auto jobset_uid = "jobset.sigs.k8s.io/jobset-uid";
inline constexpr auto replicated_job = "jobset.sigs.k8s.io/replicatedjob-name";
/// The place of a Job within its replicated job, which is its slice, and among all of the JobSet.
inline constexpr auto job_index = "jobset.sigs.k8s.io/job-index";
inline constexpr auto job_number = "jobset.sigs.k8s.io/job-global-index";
inline constexpr auto attempt = "jobset.sigs.k8s.io/restart-attempt";
/// The place of a pod within its Job.
inline constexpr auto pod_index = "batch.kubernetes.io/job-completion-index";
inline constexpr auto workload = "xpk.google.com/workload";
/// The name of the sweep, on its JobSets.
inline constexpr auto sweep = "xpk.google.com/sweep";
/// The id of a gate, on its pod and on the jobs that it looks after.
inline constexpr auto gate = "xpk.google.com/gate";
/// Marks a batch job or a shell.
inline constexpr auto profile = "kjobctl.x-k8s.io/profile";
/// Names an added pool, on its nodes and its flavor. The nodes have it as a taint too.
inline constexpr auto pool = "xpk.google.com/pool";
/// Marks the objects that make up a team. Its value is empty on those that all teams share.
inline constexpr auto team = "xpk.google.com/team";
/// Marks a Workload that `cluster stop` has switched off, until it is switched on again.
inline constexpr auto requeue = "xpk.google.com/requeue";
inline constexpr auto managed_by = "app.kubernetes.io/managed-by";
}  // namespace label

}  // namespace xpk::kube
