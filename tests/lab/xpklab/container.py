"""Stand-in for the GKE API, v1 and v1beta1: clusters, node pools and operations."""

import base64
import math
import re
import time
import uuid
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

from . import manifests, nodes
from .common import PROJECT_NUMBER, Json, merge, timestamp
from .compute import Compute
from .control_plane import ControlPlane
from .errors import ApiError
from .faults import FAILED_STATUSES, OPERATION_FAILURES
from .kube import Kube, KubeError
from .machines import machine
from .server import Request, Route, Server

VERSIONS = ["1.35.1-gke.1000000", "1.34.3-gke.1000000", "1.33.5-gke.1000000", "1.32.9-gke.1000000"]
CHANNEL_DEFAULTS = {"RAPID": VERSIONS[1], "REGULAR": VERSIONS[2], "STABLE": VERSIONS[3]}
NEED_VMS = ("CREATE_CLUSTER", "CREATE_NODE_POOL", "SET_NODE_POOL_SIZE", "UPGRADE_NODES")  # Kinds of operations.
# ClusterUpdate.desiredX sets Cluster.x, except for these.
UPDATE_TARGETS = {
    "desiredClusterAutoscaling": "autoscaling",
    "desiredMasterVersion": "currentMasterVersion",
    "desiredDnsConfig": "networkConfig.dnsConfig",
    "desiredDefaultEnablePrivateNodes": "networkConfig.defaultEnablePrivateNodes",
}


@dataclass(frozen=True)
class Durations:
    """Seconds until an operation is DONE."""

    cluster: float
    pool: float
    other: float


class Container:
    def __init__(self, server: Server, plane: ControlPlane, kube: Kube, compute: Compute, durations: Durations) -> None:
        self.clusters: dict[str, Json] = {}  # By projects/P/locations/L/clusters/NAME.
        self.operations: dict[str, Json] = {}
        self._nodes: dict[str, list[Json]] = {}  # By the pool's selfLink.
        self._server, self._plane, self._kube = server, plane, kube
        self._compute, self._durations = compute, durations

    def routes(self) -> list[Route]:
        api, location = "/container/v1(?:beta1)?/", "projects/[^/]+/locations/[^/]+"
        cluster = f"{api}({location}/clusters/[^/:]+)"
        pool = f"{cluster}/nodePools/([^/:]+)"
        return [
            ("GET", f"{api}{location}/serverConfig", lambda _: _server_config()),
            ("GET", f"{api}({location})/operations", lambda _, at: {"operations": _under(self.operations, at)}),
            ("GET", f"{api}({location}/operations/[^/]+)", lambda _, name: _find(self.operations, name)),
            ("GET", f"{api}({location})/clusters", lambda _, at: {"clusters": _under(self.clusters, at)}),
            ("POST", f"{api}({location})/clusters", self._create_cluster),
            ("GET", cluster, lambda _, name: _find(self.clusters, name)),
            ("PUT", cluster, self._update_cluster),
            ("POST", f"{cluster}:(?:setAddons|setResourceLabels|setMaintenancePolicy)", self._update_cluster),
            ("DELETE", cluster, self._delete_cluster),
            ("GET", f"{cluster}/nodePools", lambda _, name: {"nodePools": _find(self.clusters, name)["nodePools"]}),
            ("POST", f"{cluster}/nodePools", self._create_pool),
            ("GET", pool, lambda _, name, pool_name: self._pool(name, pool_name)),
            ("PUT", pool, self._update_pool),
            ("POST", f"{pool}:(?:setSize|setAutoscaling|setManagement)", self._update_pool),
            ("DELETE", pool, self._delete_pool),
        ]

    def _create_cluster(self, request: Request, parent: str) -> Json:
        cluster, location = deepcopy(request.body["cluster"]), parent.split("/")[3]
        name = f"{parent}/clusters/{_checked_name(cluster)}"
        if name in self.clusters:
            raise ApiError("ALREADY_EXISTS", f"Already exists: {name}.")
        channel = cluster.setdefault("releaseChannel", {"channel": "REGULAR"}).get("channel")
        managements = [pool.get("management", {}) for pool in cluster.get("nodePools", [])]
        if channel in CHANNEL_DEFAULTS and any(each.get("autoUpgrade") is False for each in managements):
            raise ApiError("INVALID_ARGUMENT", f"Auto_upgrade must be true when release_channel {channel} is set.")
        version = _version(cluster.get("initialClusterVersion") or CHANNEL_DEFAULTS.get(channel, "latest"))
        zones = [location] if location.count("-") == 2 else [f"{location}-{letter}" for letter in "abc"]
        address, certificate = self._plane.address, self._plane.certificate.read_bytes()
        cluster = merge({"locations": zones, "network": "default", "subnetwork": "default", "nodePools": []}, cluster)
        merge(
            cluster,
            {
                "id": uuid.uuid4().hex,
                "selfLink": self._link(name),
                "location": location,
                "zone": location,
                "status": "PROVISIONING",
                "createTime": timestamp(),
                "endpoint": address,
                "currentNodeCount": 0,
                "currentMasterVersion": version,
                "currentNodeVersion": version,
                "masterAuth": {"clusterCaCertificate": base64.b64encode(certificate).decode()},
                "privateClusterConfig": {"privateEndpoint": address, "publicEndpoint": address},
                "controlPlaneEndpointsConfig": {"dnsEndpointConfig": {"endpoint": address}},
            },
        )
        cluster["controlPlaneEndpointsConfig"].setdefault("ipEndpointsConfig", {}).setdefault("enabled", True)
        _mirror_old_fields(cluster, request.body["cluster"])
        pools = cluster["nodePools"] = [self._new_pool(name, cluster, pool) for pool in cluster["nodePools"]]
        if pools:
            cluster["nodeConfig"] = pools[0]["config"]
        self.clusters[name] = cluster
        if cluster["network"] == "default":
            self._compute.add_default_network(parent.split("/")[1], zones[0].rpartition("-")[0])

        def finish() -> None:
            for pool in pools:
                self._register(name, pool)
                pool["status"] = "RUNNING"
            manifests.install_gke_dns(self._kube)
            manifests.install_default_storage_class(self._kube)
            manifests.install_gke_crds(self._kube, cluster)

        return self._operate(request, "CREATE_CLUSTER", name, cluster, self._durations.cluster, finish)

    def _update_cluster(self, request: Request, name: str) -> Json:
        cluster = _find(self.clusters, name)
        whole = ("addonsConfig", "resourceLabels", "maintenancePolicy")
        changes: Json = {key: request.body[key] for key in whole if key in request.body}
        update = request.body.get("update", {})
        if "desiredNodeVersion" in update:
            request.body = {"nodeVersion": update["desiredNodeVersion"]}
            return self._update_pool(request, name, update["desiredNodePoolId"])
        if "desiredNodePoolId" in update:
            autoscaling = update.get("desiredNodePoolAutoscaling")
            self._pool(name, update["desiredNodePoolId"]).update({"autoscaling": autoscaling} if autoscaling else {})
            update = {}
        for key, value in update.items():
            if key.startswith("desired"):
                for step in reversed(UPDATE_TARGETS.get(key, key[7].lower() + key[8:]).split(".")):
                    value = {step: value}
                merge(changes, value)
        if "currentMasterVersion" in changes:
            changes["currentMasterVersion"] = _version(changes["currentMasterVersion"])
        for addon in changes.get("addonsConfig", {}):
            cluster.get("addonsConfig", {}).pop(addon, None)
        if "resourceLabels" in changes:
            cluster.pop("resourceLabels", None)
        if "resourceLimits" in changes.get("autoscaling", {}):
            cluster.get("autoscaling", {}).pop("autoprovisioningNodePoolDefaults", None)
        _mirror_old_fields(merge(cluster, changes), changes)
        cluster["status"] = "RECONCILING"
        install = partial(manifests.install_gke_crds, self._kube, cluster)
        return self._operate(request, "UPDATE_CLUSTER", name, cluster, self._durations.other, install)

    def _delete_cluster(self, request: Request, name: str) -> Json:
        cluster = _find(self.clusters, name)
        cluster["status"] = "STOPPING"

        def finish() -> None:
            for pool in list(cluster["nodePools"]):
                self._remove(cluster, pool)
            with self._server.lock:
                self.clusters.pop(name, None)

        return self._operate(request, "DELETE_CLUSTER", name, cluster, self._durations.other, finish)

    def _create_pool(self, request: Request, name: str) -> Json:
        cluster = _find(self.clusters, name)
        pool = self._new_pool(name, cluster, request.body["nodePool"])
        if any(other["name"] == pool["name"] for other in cluster["nodePools"]):
            raise ApiError("ALREADY_EXISTS", f"Already exists: {name}/nodePools/{pool['name']}.")
        if not self._compute.reserve(name.split("/")[1], pool):
            request.fault = "stockout"
        cluster["nodePools"].append(pool)
        if request.fault == "short":
            self._set_nodes(cluster, pool, nodes.build(cluster["name"], pool, self._topology(name, pool))[1:])
        return self._operate(
            request, "CREATE_NODE_POOL", name, pool, self._durations.pool, lambda: self._register(name, pool)
        )

    def _update_pool(self, request: Request, name: str, pool_name: str) -> Json:
        pool, body = self._pool(name, pool_name), request.body
        whole = ("autoscaling", "management", "locations", "maintenancePolicy")
        pool.update({key: body[key] for key in whole if key in body})
        pool["config"].update({key: body[key] for key in ("workloadMetadataConfig", "gvnic") if key in body})
        for key in ("labels", "taints"):
            if key in body:
                pool["config"][key] = body[key].get(key, {} if key == "labels" else [])
        if "nodeVersion" in body:
            master = self.clusters[name]["currentMasterVersion"]
            pool["version"] = master if body["nodeVersion"] == "-" else _version(body["nodeVersion"])
        if request.path.endswith(":setSize"):
            pool["initialNodeCount"] = body.get("nodeCount", 0)
            self._compute.resize(pool, pool["initialNodeCount"])
        pool["status"] = "RECONCILING"
        for key in ("statusMessage", "conditions"):
            pool.pop(key, None)
        kind = "SET_NODE_POOL_SIZE" if request.path.endswith(":setSize") else "UPGRADE_NODES"
        return self._operate(request, kind, name, pool, self._durations.other, lambda: self._register(name, pool))

    def _delete_pool(self, request: Request, name: str, pool_name: str) -> Json:
        pool, cluster = self._pool(name, pool_name), self.clusters[name]
        pool["status"] = "STOPPING"
        return self._operate(
            request, "DELETE_NODE_POOL", name, pool, self._durations.other, lambda: self._remove(cluster, pool)
        )

    def _pool(self, name: str, pool_name: str) -> Json:
        pools = {f"{name}/nodePools/{pool['name']}": pool for pool in _find(self.clusters, name)["nodePools"]}
        return _find(pools, f"{name}/nodePools/{pool_name}")

    def _new_pool(self, name: str, cluster: Json, requested: Json) -> Json:
        pool = merge(
            {
                "config": {"machineType": "e2-medium", "diskSizeGb": 100, "imageType": "COS_CONTAINERD"},
                "initialNodeCount": 0,
                "locations": cluster["locations"],
                "maxPodsConstraint": cluster.get("defaultMaxPodsConstraint", {"maxPodsPerNode": "110"}).copy(),
            },
            {key: deepcopy(value) for key, value in requested.items() if value not in ({}, [])},
        )
        pool["version"] = _version(pool.get("version") or cluster["currentMasterVersion"])
        pool |= {
            "status": "PROVISIONING",
            "etag": str(uuid.uuid4()),
            "selfLink": self._link(f"{name}/nodePools/{_checked_name(pool)}"),
        }
        kind, topology = machine(pool["config"]["machineType"]), self._topology(name, pool)
        if kind.tpu and topology != kind.single_host_topology:
            hosts = math.prod(map(int, topology.split("x"))) // kind.chips
            if pool["initialNodeCount"] not in (0, hosts):
                raise ApiError("INVALID_ARGUMENT", f"TPU topology {topology} needs {hosts} nodes.")
        self._compute.attach(name.split("/")[1], cluster, pool)
        return pool

    def _topology(self, name: str, pool: Json) -> str:
        placement, topology = pool.get("placementPolicy", {}), ""
        if "policyName" in placement:
            region = pool["locations"][0].rpartition("-")[0]
            topology = self._compute.policy_topology(name.split("/")[1], region, placement["policyName"])
        return placement.get("tpuTopology") or topology or machine(pool["config"]["machineType"]).single_host_topology

    def _register(self, name: str, pool: Json) -> None:
        cluster = self.clusters.get(name)
        if cluster and pool in cluster["nodePools"]:  # It may have been deleted meanwhile.
            with self._server.lock:
                self._compute.size_groups(name.split("/")[1], pool)
            self._set_nodes(cluster, pool, nodes.build(cluster["name"], pool, self._topology(name, pool)))

    def _remove(self, cluster: Json, pool: Json) -> None:
        self._set_nodes(cluster, pool, [])
        with self._server.lock:
            self._compute.release(pool)
            cluster["nodePools"] = [other for other in cluster["nodePools"] if other is not pool]

    def _set_nodes(self, cluster: Json, pool: Json, new: list[Json]) -> None:
        with self._server.lock:
            old, self._nodes[pool["selfLink"]] = self._nodes.get(pool["selfLink"], []), new
            cluster["currentNodeCount"] += len(new) - len(old)
        nodes.replace(self._kube, old, new)

    def _operate(
        self, request: Request, kind: str, cluster_name: str, target: Json, seconds: float, work: Callable[[], None]
    ) -> Json:
        """Start an operation that does `work` after `seconds`, unless a fault makes it fail."""
        parent = cluster_name.partition("/clusters/")[0]
        name = f"{parent}/operations/operation-{int(time.time() * 1000)}-{uuid.uuid4()}"
        operation = self.operations[name] = {
            "name": name.split("/")[-1],
            "zone": parent.split("/")[3],
            "location": parent.split("/")[3],
            "operationType": kind,
            "status": "RUNNING",
            "startTime": timestamp(),
            "selfLink": self._link(name),
            "targetLink": target["selfLink"],
        }

        def finish() -> None:
            failure = OPERATION_FAILURES.get(request.fault or "") if kind in NEED_VMS else None
            try:
                if not failure:
                    work()
            except (KubeError, OSError) as error:  # For example, a node label that Kubernetes refuses.
                failure = "UNKNOWN", str(error)
            with self._server.lock:
                operation.update(status="DONE", endTime=timestamp())
                target["status"] = FAILED_STATUSES.get(request.fault or "", "ERROR") if failure else "RUNNING"
                if failure:
                    code, message = failure
                    status, number = ("UNKNOWN", 2) if code == "UNKNOWN" else ("RESOURCE_EXHAUSTED", 8)
                    conditions = [{"code": code, "canonicalCode": status, "message": message}]
                    target.update(statusMessage=message, conditions=conditions)
                    operation.update(statusMessage=message, detail=message, error={"code": number, "message": message})
                    operation["nodepoolConditions" if "POOL" in kind else "clusterConditions"] = conditions
                    if request.fault != "short" and kind.startswith("CREATE"):
                        self._compute.release(target)

        request.later(seconds, finish)
        return operation

    def _link(self, name: str) -> str:
        if "/operations/" in name:  # Operations name the project by number.
            name = f"projects/{PROJECT_NUMBER}/{name.split('/', 2)[2]}"
        return f"{self._server.url}/container/v1/{name}"


def _server_config() -> Json:
    return {
        "defaultClusterVersion": CHANNEL_DEFAULTS["REGULAR"],
        "validMasterVersions": VERSIONS,
        "validNodeVersions": VERSIONS,
        "defaultImageType": "COS_CONTAINERD",
        "validImageTypes": ["COS_CONTAINERD", "UBUNTU_CONTAINERD"],
        "channels": [
            {"channel": channel, "defaultVersion": default, "validVersions": VERSIONS[rank:]}
            for rank, (channel, default) in enumerate(CHANNEL_DEFAULTS.items())
        ],
    }


def _version(wanted: str) -> str:
    for version in VERSIONS:
        if wanted in ("latest", "-", version) or version.startswith((wanted + ".", wanted + "-")):
            return version
    raise ApiError("INVALID_ARGUMENT", f'Version "{wanted}" is unsupported.')


def _checked_name(resource: Json) -> str:
    name: str = resource.get("name", "")
    if not re.fullmatch(r"[a-z]([-a-z0-9]{0,38}[a-z0-9])?", name):
        raise ApiError("INVALID_ARGUMENT", f'Name "{name}" must be a DNS label of at most 40 characters.')
    return name


def _mirror_old_fields(cluster: Json, changes: Json) -> None:
    """gcloud writes some settings in a new place; clients still read the old one."""
    ip = changes.get("controlPlaneEndpointsConfig", {}).get("ipEndpointsConfig", {})
    if "authorizedNetworksConfig" in ip:
        cluster["masterAuthorizedNetworksConfig"] = ip["authorizedNetworksConfig"]
    if "enablePublicEndpoint" in ip:
        cluster["privateClusterConfig"]["enablePrivateEndpoint"] = not ip["enablePublicEndpoint"]
    if changes.get("networkConfig", {}).get("defaultEnablePrivateNodes"):
        cluster["privateClusterConfig"]["enablePrivateNodes"] = True


def _find(resources: dict[str, Json], name: str) -> Json:
    if name not in resources:
        raise ApiError("NOT_FOUND", f"Not found: {name}.")
    return resources[name]


def _under(resources: dict[str, Json], parent: str) -> list[Json]:
    prefix = parent.removesuffix("-") if parent.endswith("/-") else parent + "/"
    return [resource for name, resource in resources.items() if name.startswith(prefix)]
