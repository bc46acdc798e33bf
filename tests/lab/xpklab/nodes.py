"""The virtual Nodes of a node pool."""

import hashlib

from .common import Json, timestamp
from .kube import Kube
from .machines import machine

GKE = "cloud.google.com/"
EFFECTS = {"NO_SCHEDULE": "NoSchedule", "PREFER_NO_SCHEDULE": "PreferNoSchedule", "NO_EXECUTE": "NoExecute"}
RESERVATION_LABELS = {
    "projects": "reservation-project",
    "reservations": "reservation-name",
    "reservationBlocks": "reservation-blocks",
    "reservationSubBlocks": "reservation-subblocks",
}


def reservation_parts(pool: Json) -> dict[str, str]:
    """Split [projects/P/reservations/]NAME[/reservationBlocks/B[/reservationSubBlocks/S]]."""
    values = pool["config"].get("reservationAffinity", {}).get("values")
    if not values:
        return {}
    words = values[0].split("/")
    if words[0] != "projects":
        words.insert(0, "reservations")
    return dict(zip(words[::2], words[1::2], strict=False))


def build(cluster: str, pool: Json, topology: str) -> list[Json]:
    """`initialNodeCount` Nodes in each zone of the pool."""
    nodes = []
    for zone in pool["locations"]:
        group = hashlib.sha1(f"{pool['etag']}/{zone}".encode()).hexdigest()[:8]
        for index in range(pool["initialNodeCount"]):
            name = f"gke-{cluster[:16]}-{pool['name'][:20]}-{group}-{index:04x}"
            labels = _labels(pool, topology) | {
                "kubernetes.io/hostname": name,
                "topology.kubernetes.io/zone": zone,
                "topology.kubernetes.io/region": zone.rpartition("-")[0],
            }
            nodes.append(
                {
                    "metadata": {"name": name, "labels": labels},
                    "spec": {"taints": _taints(pool)},
                    "status": _status(pool),
                }
            )
    return nodes


def replace(kube: Kube, old: list[Json], new: list[Json]) -> None:
    """Delete the Nodes that are gone or changed, with their pods, then create the new ones."""
    gone = {node["metadata"]["name"] for node in old if node not in new}
    for name in gone:
        kube.call("DELETE", f"/api/v1/nodes/{name}", ignore=404)
    for pod in kube.items("/api/v1/pods") if gone else []:
        if pod["spec"].get("nodeName") in gone:
            path = "/api/v1/namespaces/{namespace}/pods/{name}".format_map(pod["metadata"])
            kube.call("DELETE", f"{path}?gracePeriodSeconds=0", ignore=404)
    for node in new:
        if node not in old:
            ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": timestamp()}
            kube.call("POST", "/api/v1/nodes", node | {"status": node["status"] | {"conditions": [ready]}}, ignore=409)


def _accelerator(pool: Json) -> tuple[str, str, int]:
    """Resource name, accelerator type and count for one node."""
    kind = machine(pool["config"]["machineType"])
    if kind.tpu:
        return "google.com/tpu", kind.tpu, kind.chips
    for attached in pool["config"].get("accelerators", []):
        return "nvidia.com/gpu", attached["acceleratorType"], int(attached["acceleratorCount"])
    return ("nvidia.com/gpu", kind.gpu, kind.chips) if kind.gpu else ("", "", 0)


def _labels(pool: Json, topology: str) -> dict[str, str]:
    config = pool["config"]
    resource, accelerator, count = _accelerator(pool)
    gke = {
        "gke-nodepool": pool["name"],
        "machine-family": config["machineType"].split("-")[0],
        "gke-provisioning": "standard",
    }
    if resource == "google.com/tpu":
        gke |= {"gke-tpu-accelerator": accelerator, "gke-tpu-topology": topology, "gke-accelerator-count": str(count)}
    elif resource:
        gke |= {"gke-accelerator": accelerator, "gke-gpu": "true"}
    for mode in ("spot", "preemptible"):
        if config.get(mode):
            gke |= {f"gke-{mode}": "true", "gke-provisioning": mode}
    if config.get("flexStart"):
        gke["gke-flex-start"] = "true"
    if pool.get("queuedProvisioning", {}).get("enabled"):
        gke["gke-queued"] = "true"
    if policy := pool.get("placementPolicy", {}).get("policyName"):
        gke["placement-policy-name"] = policy
    if parts := reservation_parts(pool):
        gke["reservation-affinity"] = "specific"
        gke |= {label: parts[part] for part, label in RESERVATION_LABELS.items() if part in parts}
    return {
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "arm64" if gke["machine-family"] == "a4x" else "amd64",
        "node.kubernetes.io/instance-type": config["machineType"],
        **{GKE + key: value for key, value in gke.items()},
        **config.get("labels", {}),
    }


def _taints(pool: Json) -> list[Json]:
    taints = [taint | {"effect": EFFECTS[taint["effect"]]} for taint in pool["config"].get("taints", [])]
    if resource := _accelerator(pool)[0]:
        taints.append({"key": resource, "value": "present", "effect": "NoSchedule"})
    if pool["config"]["machineType"].startswith("a4x"):
        taints.append({"key": "kubernetes.io/arch", "value": "arm64", "effect": "NoSchedule"})
    if pool.get("queuedProvisioning", {}).get("enabled"):
        taints.append({"key": GKE + "gke-queued", "value": "true", "effect": "NoSchedule"})
    return taints


def _status(pool: Json) -> Json:
    kind = machine(pool["config"]["machineType"])
    resource, _, count = _accelerator(pool)
    capacity = {
        "cpu": str(kind.cpus),
        "memory": f"{round(kind.memory_gib * 2**20)}Ki",
        "ephemeral-storage": f"{pool['config']['diskSizeGb']}G",
        "pods": str(pool["maxPodsConstraint"]["maxPodsPerNode"]),
        **({resource: str(count)} if resource else {}),
    }
    allocatable = capacity | {"cpu": f"{kind.allocatable_millicpus}m", "memory": f"{kind.allocatable_kib}Ki"}
    return {
        "capacity": capacity,
        "allocatable": allocatable,
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "nodeInfo": {"kubeletVersion": "v" + pool["version"]},
    }
