"""Writes the Workload objects that Kueue would write for JobSets. It checks no quota."""

import hashlib
from contextlib import suppress
from functools import cache

from .common import Json, timestamp
from .kube import Kube, KubeError

JOBSET_API = "/apis/jobset.x-k8s.io/v1alpha2"
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
FILLED_LABEL = "lab.invalid/filled"  # On JobSets that bring their own Workload.
REQUEUE_LABEL = "xpk.google.com/requeue"
STATES = ("queued", "admitted", "finished", "failed", "evicted")
ENDINGS = {  # The Workload's reason, then the JobSet's condition, reason and message.
    "finished": ("Succeeded", "Completed", "AllJobsCompleted", "jobset completed successfully"),
    "failed": ("Failed", "Failed", "ReachedMaxRestarts", "jobset failed due to reaching max number of restarts"),
}
ACCELERATORS = ("google.com/tpu", "nvidia.com/gpu")


def run(kube: Kube) -> None:
    """Give each new JobSet that names a queue a queued Workload."""
    for jobset in kube.watch(f"{JOBSET_API}/jobsets", labelSelector=f"{QUEUE_LABEL},!{FILLED_LABEL}"):
        with suppress(KubeError, OSError):  # Kueue is not installed, or the Workload exists.
            if "deletionTimestamp" not in jobset["metadata"]:
                create(kube, jobset, "queued")


def evict_inactive(kube: Kube) -> None:
    """Take the quota and the pods from each Workload that `xpk cluster stop` switches off."""
    for workload in kube.watch("/apis/kueue.x-k8s.io/v1beta2/workloads", labelSelector=REQUEUE_LABEL):
        if workload["spec"]["active"] or "admission" not in workload.get("status", {}):
            continue
        space, owner = workload["metadata"]["namespace"], workload["metadata"]["ownerReferences"][0]["name"]
        mine = f"labelSelector=jobset.sigs.k8s.io/jobset-name={owner}&gracePeriodSeconds=0&propagationPolicy=Background"
        conditions = [condition("QuotaReserved", False, "Pending", "The workload is deactivated")]
        path = f"/apis/kueue.x-k8s.io/v1beta2/namespaces/{space}/workloads/{workload['metadata']['name']}/status"
        with suppress(KubeError, OSError):
            kube.call("DELETE", f"/apis/batch/v1/namespaces/{space}/jobs?{mine}")
            kube.call("DELETE", f"/api/v1/namespaces/{space}/pods?{mine}")
            kube.send("PATCH", path, {"status": {"admission": None, "conditions": conditions}})


def create(kube: Kube, jobset: Json, state: str) -> Json:
    workload = kube.call("POST", _collection(kube, jobset), _workload(kube, jobset))
    workload["status"] = _status(jobset, state, _flavor(kube))
    return kube.call("PUT", f"{_collection(kube, jobset)}/{workload_name(jobset)}/status", workload)


def admit(kube: Kube, jobset: Json, state: str = "admitted") -> None:
    kube.call("POST", _collection(kube, jobset), _workload(kube, jobset), ignore=409)
    path = f"{_collection(kube, jobset)}/{workload_name(jobset)}/status"
    kube.send("PATCH", path, {"status": _status(jobset, state, _flavor(kube))})


def condition(kind: str, holds: bool, reason: str, message: str, seconds_ago: int = 0) -> Json:
    return {
        "type": kind,
        "status": str(holds),
        "reason": reason,
        "message": message,
        "lastTransitionTime": timestamp(seconds_ago),
        "observedGeneration": 1,
    }


def pod_count(replicated_job: Json) -> int:
    spec = replicated_job["template"]["spec"]
    parallelism = spec.get("parallelism", 1)
    return int(replicated_job["replicas"] * min(parallelism, spec.get("completions", parallelism)))


@cache
def storage_version(kube: Kube) -> str:
    crd = kube.call("GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/workloads.kueue.x-k8s.io")
    return str(next(version["name"] for version in crd["spec"]["versions"] if version["storage"]))


@cache
def _priority(kube: Kube, name: str) -> int:
    return int(kube.call("GET", f"/apis/scheduling.k8s.io/v1/priorityclasses/{name}", ignore=404).get("value", 0))


def _flavor(kube: Kube) -> str:
    queue = kube.call("GET", f"/apis/kueue.x-k8s.io/{storage_version(kube)}/clusterqueues/cluster-queue", ignore=404)
    return str(queue["spec"]["resourceGroups"][0]["flavors"][0]["name"]) if "spec" in queue else "none"


def _collection(kube: Kube, jobset: Json) -> str:
    return f"/apis/kueue.x-k8s.io/{storage_version(kube)}/namespaces/{jobset['metadata']['namespace']}/workloads"


def workload_name(jobset: Json) -> str:
    name, uid = jobset["metadata"]["name"], jobset["metadata"]["uid"]
    kind, group = jobset["kind"], jobset["apiVersion"].partition("/")[0]
    digest = hashlib.sha1("\n".join((kind, group, name, uid)).encode()).hexdigest()
    return f"{kind.lower()}-{name}-{digest[:5]}"


def _workload(kube: Kube, jobset: Json) -> Json:
    metadata, version = jobset["metadata"], storage_version(kube)
    pod_sets = [
        {"name": job["name"], "count": pod_count(job), "template": job["template"]["spec"]["template"]}
        for job in jobset["spec"]["replicatedJobs"]
    ]
    spec = {"active": True, "queueName": metadata["labels"][QUEUE_LABEL], "podSets": pod_sets, "priority": 0}
    classes = (pod_set["template"]["spec"].get("priorityClassName") for pod_set in pod_sets)
    if priority_class := next(filter(None, classes), None):
        spec["priority"] = _priority(kube, priority_class)
        if version == "v1beta1":
            spec |= {"priorityClassName": priority_class, "priorityClassSource": "scheduling.k8s.io/priorityclass"}
        else:
            spec["priorityClassRef"] = {"group": "scheduling.k8s.io", "kind": "PriorityClass", "name": priority_class}
    owner = {
        "apiVersion": jobset["apiVersion"],
        "kind": jobset["kind"],
        "name": metadata["name"],
        "uid": metadata["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }
    return {
        "apiVersion": f"kueue.x-k8s.io/{version}",
        "kind": "Workload",
        "spec": spec,
        "metadata": {
            "name": workload_name(jobset),
            "labels": {"kueue.x-k8s.io/job-uid": metadata["uid"]},
            "ownerReferences": [owner],
        },
    }


def _status(jobset: Json, state: str, flavor: str) -> Json:
    jobs = jobset["spec"]["replicatedJobs"]
    if state == "queued":
        message = (
            f"couldn't assign flavors to pod set {jobs[0]['name']}: "
            f"insufficient unused quota for google.com/tpu in flavor {flavor}, 4 more needed"
        )
        return {"conditions": [condition("QuotaReserved", False, "Pending", message)]}
    if state == "evicted":
        message = "Preempted to accommodate a workload (UID: 0, JobUID: 0) due to prioritization in the ClusterQueue"
        return {
            "conditions": [
                condition("QuotaReserved", False, "Pending", message),
                condition("Admitted", False, "NoReservation", "The workload has no reservation"),
                condition("Evicted", True, "Preempted", message, 30),
                condition("Preempted", True, "InClusterQueue", message, 30),
                condition("Requeued", True, "Preempted", message),
            ]
        }
    age = 60 if state in ENDINGS else 0
    status: Json = {
        "admission": {"clusterQueue": "cluster-queue", "podSetAssignments": [_assignment(job, flavor) for job in jobs]},
        "conditions": [
            condition("QuotaReserved", True, "QuotaReserved", "Quota reserved in ClusterQueue cluster-queue", age),
            condition("Admitted", True, "Admitted", "The workload is admitted", age),
        ],
    }
    if state in ENDINGS:
        reason, _, _, message = ENDINGS[state]
        status["conditions"].append(condition("Finished", True, reason, message))
    return status


def _assignment(job: Json, flavor: str) -> Json:
    usage: dict[str, int] = {}
    for container in job["template"]["spec"]["template"]["spec"]["containers"]:
        for resource, amount in container.get("resources", {}).get("limits", {}).items():
            if resource in ACCELERATORS:
                usage[resource] = usage.get(resource, 0) + int(amount) * pod_count(job)
    return {
        "name": job["name"],
        "count": pod_count(job),
        "flavors": dict.fromkeys(usage, flavor),
        "resourceUsage": {resource: str(amount) for resource, amount in usage.items()},
    }
