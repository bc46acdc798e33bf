"""gcloud and kubectl as a few dictionaries: fast enough to replay a command once for each of its steps.

It knows only the calls that the campaign's commands make, and raises on any other. The lab is the judge of
whether real programs take those calls.
"""

import json
import re
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import yaml

from harness import Result

Json = Any
VERSION, PATCHED = "1.34.3-gke.1", "1.34.3-gke.2"
COMPUTE = ("networks subnets", "networks", "firewall-rules", "routers")


class Refusal(Exception):
    pass


def merged(old: Json, patch: Json) -> Json:
    if isinstance(old, list) and isinstance(patch, list) and len(old) == len(patch) == 1:
        return [merged(old[0], patch[0])]  # The one container of a Deployment.
    if not isinstance(patch, dict):
        return patch
    old = old if isinstance(old, dict) else {}
    return old | {key: merged(old.get(key), value) for key, value in patch.items()}


def without_nulls(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    return {key: without_nulls(item) for key, item in value.items() if item is not None}


def plural(kind: str) -> str:
    word = kind.lower().partition(".")[0]
    return (
        word if word.endswith("s") and not word.endswith("ss") else re.sub("ss$", "sse", re.sub("y$", "ie", word)) + "s"
    )


@dataclass
class FakeCloud:
    kubeconfig: Path
    clusters: dict[str, Json] = field(default_factory=dict)
    compute: dict[str, dict[str, Json]] = field(default_factory=lambda: {kind: {} for kind in COMPUTE})
    filestores: dict[str, Json] = field(default_factory=dict)
    objects: dict[str, dict[str, Json]] = field(default_factory=dict)  # By context, then by PLURAL/NAMESPACE/NAME.
    sold_out: set[str] = field(default_factory=set)  # The zones in which only the first slice of a cluster is made.

    def __call__(self, argv: list[str], given: str) -> Result:
        words = [word for word in argv[1:] if not word.startswith("-")]
        flags: dict[str, str] = {}
        for name, _, value in (word[2:].partition("=") for word in argv if word.startswith("--")):
            flags[name] = f"{flags[name]} {value}" if name in flags else value
        try:
            reply = self._gcloud(words, flags) if argv[0] == "gcloud" else self._kubectl(words, flags, given)
        except Refusal as refusal:
            return Result(1, "", f"{refusal}\n")
        return Result(0, reply if isinstance(reply, str) else json.dumps(reply), "")

    def state(self) -> set[str]:
        """A line for each thing that it holds, less what differs from one run to the next."""
        things = [cluster | {"nodePools": None} for cluster in self.clusters.values()]
        things += [(name, pool) for name, cluster in self.clusters.items() for pool in cluster["nodePools"]]
        for place, held in {**self.compute, **self.objects, "filestores": self.filestores}.items():
            things += [(place, thing) for thing in held.values()]
        return {re.sub(r'"uid": "[^"]+"', "UID", json.dumps(thing, sort_keys=True)) for thing in things}

    def _gcloud(self, words: list[str], flags: dict[str, str]) -> Json:
        match words:
            case ["container", "get-server-config"]:
                channel = {"channel": "RAPID", "defaultVersion": VERSION, "validVersions": [PATCHED, VERSION]}
                return {"channels": [channel], "validNodeVersions": [PATCHED, VERSION]}
            case ["container", "clusters", "list"]:
                return list(self.clusters.values())
            case ["container", "clusters", "create", name]:
                return [self._create_cluster(name, flags)]
            case ["container", "clusters", verb, name]:
                return self._act_on_cluster(verb, self._cluster(name, flags), flags)
            case ["container", "node-pools", verb, name]:
                pools = self._cluster(flags["cluster"], flags)["nodePools"]
                self._act_on_pool(verb, name, pools, flags)
                operation = {"name": f"operation-{name}", "status": "DONE"}
                if verb == "create" and flags["node-locations"] in self.sold_out and not name.endswith("-np-0"):
                    pools[-1] |= {"status": "ERROR", "statusMessage": "GCE_STOCKOUT"}
                    operation["error"] = {"message": "GCE_STOCKOUT"}
                return operation
            case ["compute", "machine-types", "describe", name]:
                return {"name": name}
            case ["compute", "machine-types" | "zones" | "regions", "list"]:
                return []
            case ["quotas", "info", "describe", _]:
                return {"dimensionsInfos": []}
            case ["compute", *rest]:
                kind = next(kind for kind in COMPUTE if rest[: len(kind.split())] == kind.split())
                return self._compute(kind, *rest[len(kind.split()) :], **flags)
            case ["storage", "buckets", "get-iam-policy", _]:
                return {"bindings": []}
            case ["storage", "buckets", "describe", _]:
                return {"uniform_bucket_level_access": True}
            case ["filestore", "instances", "list"]:
                return list(self.filestores.values())
            case ["filestore", "instances", "create", name]:
                share, size = re.fullmatch(r"name=(\w+),capacity=(\d+)GB", flags["file-share"]).groups()
                instance = {
                    "name": f"projects/p/locations/{flags['location']}/instances/{name}",
                    "state": "READY",
                    "tier": flags["tier"],
                    "fileShares": [{"name": share, "capacityGb": size}],
                    "networks": [{"network": "default", "ipAddresses": ["192.0.2.2"]}],
                }
                return _add(self.filestores, name, instance)
        raise NotImplementedError(words)

    def _cluster(self, name: str, flags: dict[str, str]) -> Json:
        return _find({key: one for key, one in self.clusters.items() if one["location"] == flags["location"]}, name)

    def _create_cluster(self, name: str, flags: dict[str, str]) -> Json:
        cluster = {"name": name, "location": flags["location"], "status": "RUNNING", "nodePools": []}
        cluster |= {"currentMasterVersion": VERSION, "releaseChannel": {"channel": "RAPID"}, "addonsConfig": {}}
        cluster |= {"locations": [flags["node-locations"]], "resourceLabels": _pairs(flags.get("labels", ""))}
        _add(self.clusters, name, cluster)
        self._act_on_pool("create", "default-pool", cluster["nodePools"], flags)
        objects = self.objects[_context_of(cluster)] = {}
        _store(objects, _named("Service", "kube-system", "kube-dns"))
        for deployment in ("kube-dns", "kube-dns-autoscaler"):
            _store(objects, _named("Deployment", "kube-system", deployment) | {"spec": {"replicas": 1}})
        return cluster

    def _act_on_cluster(self, verb: str, cluster: Json, flags: dict[str, str]) -> Json:
        if verb == "delete":
            del self.clusters[cluster["name"]], self.objects[_context_of(cluster)]
        elif verb == "get-credentials":
            contexts = [{"name": _context_of(each)} for each in self.clusters.values()]
            self.kubeconfig.write_text(json.dumps({"contexts": contexts, "current-context": _context_of(cluster)}))
        elif verb == "upgrade" and "master" in flags:
            cluster["currentMasterVersion"] = flags["cluster-version"]
        elif verb in ("upgrade", "resize"):
            pool = _find({pool["name"]: pool for pool in cluster["nodePools"]}, flags["node-pool"])
            pool["version"] = flags.get("cluster-version", pool["version"])
            pool["initialNodeCount"] = int(flags.get("num-nodes", pool["initialNodeCount"]))
        elif verb == "update" and "update-labels" in flags:
            cluster["resourceLabels"] = _pairs(flags["update-labels"])
        elif verb == "update" and "remove-labels" in flags:
            _find(cluster["resourceLabels"], flags["remove-labels"])
            del cluster["resourceLabels"][flags["remove-labels"]]
        elif verb == "update" and "workload-pool" in flags:
            cluster["workloadIdentityConfig"] = {"workloadPool": flags["workload-pool"]}
        elif verb == "update":
            addon = flags["update-addons"].removesuffix("=ENABLED")
            cluster["addonsConfig"][f"{addon[0].lower()}{addon[1:]}Config"] = {"enabled": True}
        elif verb != "describe":
            raise NotImplementedError(verb)
        return cluster

    @staticmethod
    def _act_on_pool(verb: str, name: str, pools: list[Json], flags: dict[str, str]) -> None:
        by_name = {pool["name"]: pool for pool in pools}
        if verb == "delete":
            pools.remove(_find(by_name, name))
            return
        pool = {"name": name, "status": "RUNNING", "version": VERSION, "locations": [flags["node-locations"]]}
        pool["initialNodeCount"] = int(flags["num-nodes"])
        pool["config"] = {"machineType": flags["machine-type"], "spot": "spot" in flags}
        pool["placementPolicy"] = {"tpuTopology": flags.get("tpu-topology"), "type": flags.get("placement-type")}
        subnets = re.findall(r"subnetwork=(\S+)", flags.get("additional-node-network", ""))
        pool["networkConfig"] = {"additionalNodeNetworkConfigs": [{"subnetwork": subnet} for subnet in subnets]}
        if "add-maintenance-exclusion-until-end-of-support" in flags:
            pool["maintenancePolicy"] = {"exclusionUntilEndOfSupport": {"enabled": True}}
        pools.append(_add(by_name, name, pool))

    def _compute(self, kind: str, verb: str, *names: str, **flags: str) -> Json:
        def members(network: str, *kinds: str) -> list[str]:
            return [name for kind in kinds for name, part in self.compute[kind].items() if part["network"] == network]

        for name in names:
            if verb == "create":
                if "network" in flags:
                    _find(self.compute["networks"], flags["network"])
                _add(
                    self.compute[kind],
                    name,
                    {"name": name, "network": flags.get("network"), "description": flags["description"]},
                )
            elif members(name, *COMPUTE):
                raise Refusal(f"ERROR: The network resource '{name}' is already being used")
            else:
                del self.compute[kind][_find(self.compute[kind], name)["name"]]
        return [part | {"subnetworks": members(name, "networks subnets")} for name, part in self.compute[kind].items()]

    def _kubectl(self, words: list[str], flags: dict[str, str], given: str) -> Json:
        if flags["context"] not in self.objects:
            raise Refusal("Unable to connect to the server")
        objects = self.objects[flags["context"]]
        if words == ["delete"] and "raw" not in flags:
            for item in yaml.safe_load_all(given):
                objects.pop(_key(item), None)
            return ""
        sent = [json.loads(line) for line in given.splitlines()]
        match words:
            case ["get"] if "raw" in flags:
                return _get_path(objects, flags["raw"])
            case ["get"]:
                for item in sent:
                    _require_controller(objects, item["apiVersion"], "error: no matches for kind")
                found = [objects[_key(item)] for item in sent if _key(item) in objects]
                return {"items": found} if found else ""
            case ["get", name] if "/" in name:
                found = objects.get(_key_of_name(name, flags))
                return f"there, with uid {found['metadata']['uid']}" if found else ""
            case ["get", kinds]:
                return {"items": [item for kind in kinds.split(",") for item in _all(objects, plural(kind))]}
            case ["apply", url]:
                _install(objects, url)
            case ["apply"]:
                for item in sent:
                    _store(objects, merged(objects.get(_key(item)), item))
            case ["create"] if "raw" in flags:
                return {"status": {"userInfo": {"username": "admin", "groups": ["system:masters"]}}}
            case ["create"]:
                if _key(sent[0]) in objects:
                    raise Refusal("Error from server (AlreadyExists): it does")
                if "dry-run" not in flags:
                    _store(objects, sent[0])
            case ["patch" | "scale" | "rollout", *_, name]:
                patch = (
                    {"spec": {"replicas": int(flags["replicas"])}}
                    if "replicas" in flags
                    else json.loads(flags.get("patch", "{}"))
                )
                _store(objects, merged(_find(objects, _key_of_name(name, flags)), patch))
            case ["delete"]:
                space, kind, name = flags["raw"].split("/")[-3:]
                if _find(objects, f"{kind}/{space}/{name}")["metadata"]["uid"] != sent[0]["preconditions"]["uid"]:
                    raise Refusal("Error from server (Conflict): another uid")
                del objects[f"{kind}/{space}/{name}"]
            case ["delete", kind, *names]:
                for name in names:
                    objects.pop(_key_of_name(f"{kind}/{name}", flags), None)
            case ["config", "use-context", _]:
                pass
            case _:
                raise NotImplementedError(words)
        return ""


def _context_of(cluster: Json) -> str:
    return f"gke_p_{cluster['location']}_{cluster['name']}"


def _pairs(text: str) -> dict[str, str]:
    return dict(parse_qsl(text, separator=","))


def _find(things: dict[str, Json], name: str) -> Json:
    if name not in things:
        raise Refusal(f"ERROR: (NotFound) NOT_FOUND: {name}")
    return things[name]


def _add(things: dict[str, Json], name: str, thing: Json) -> Json:
    if name in things:
        raise Refusal(f"ERROR: ALREADY_EXISTS: {name}")
    return things.setdefault(name, thing)


def _named(kind: str, space: str, name: str) -> Json:
    return {"kind": kind, "metadata": {"namespace": space, "name": name}}


def _key(item: Json) -> str:
    return f"{plural(item['kind'])}/{item['metadata'].get('namespace', '')}/{item['metadata']['name']}"


def _key_of_name(kind_and_name: str, flags: dict[str, str]) -> str:
    kind, name = kind_and_name.split("/")
    return _key(_named(kind, flags.get("namespace", ""), name))


def _store(objects: dict[str, Json], item: Json) -> None:
    item["metadata"].setdefault("uid", str(uuid.uuid4()))
    objects[_key(item)] = without_nulls(item)


def _all(objects: dict[str, Json], kind: str) -> list[Json]:
    return [item for key, item in objects.items() if key.startswith(kind + "/")]


def _install(objects: dict[str, Json], url: str) -> None:
    """A release is its Deployment, and a GPU installer its DaemonSet."""
    if release := re.search(r"(jobset|kueue)/releases/download/(v[\d.]+)", url):
        item = _named("Deployment", f"{release[1]}-system", f"{release[1]}-controller-manager")
        container = {"name": "manager", "image": f"controller:{release[2]}", "resources": {"requests": {"cpu": "500m"}}}
        item["spec"] = {"replicas": 1, "template": {"spec": {"containers": [container]}}}
        item["status"] = {"conditions": [{"type": "Available", "status": "True"}]}
    else:
        item = _named("DaemonSet", "kube-system", Path(url).stem.removeprefix("nri-"))
    _store(objects, merged(objects.get(_key(item)), item))


def _require_controller(objects: dict[str, Json], api: str, complaint: str) -> None:
    project = api.partition(".")[0]
    if project in ("jobset", "kueue") and f"deployments/{project}-system/{project}-controller-manager" not in objects:
        raise Refusal(complaint)


def _get_path(objects: dict[str, Json], target: str) -> Json:
    path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
    _require_controller(objects, path.removeprefix("/apis/"), "Error from server (NotFound): no such API")
    if path == "/apis/kueue.x-k8s.io":
        return {"name": "kueue.x-k8s.io", "versions": [{"version": "v1beta2"}]}
    items = _all(objects, path.rpartition("/")[2])
    if name := query.get("fieldSelector", "").partition("metadata.name=")[2]:
        items = [item for item in items if item["metadata"]["name"] == name]
    return {"items": [] if "labelSelector" in query else items}
