"""Stand-in for the Compute Engine API, v1 and beta. Its operations are DONE at once."""

import uuid
from ipaddress import ip_network

from .common import PROJECT_NUMBER, Json, merge, timestamp
from .errors import ApiError
from .machines import machine
from .nodes import reservation_parts
from .server import Request, Route

WRITABLE = "(?:global/(?:networks|firewalls)|regions/[^/]+/(?:subnetworks|resourcePolicies|routers))"
RESERVED = "zones/[^/]+/reservations(?:/[^/]+/reservationBlocks(?:/[^/]+/reservationSubBlocks)?)?"
AGGREGATED = "reservations|subnetworks|resourcePolicies|routers|instanceGroupManagers|instanceGroups|autoscalers"
OPERATIONS = "(?:global|regions/[^/]+|zones/[^/]+)/operations"


class Compute:
    def __init__(self, url: str) -> None:
        self.resources: dict[str, Json] = {}  # By projects/P/SCOPE/COLLECTION/NAME.
        self._claims: dict[str, tuple[list[str], int]] = {}  # By the pool's selfLink.
        self._attachments: dict[str, list[str]] = {}  # The subnets of each pool, by its selfLink.
        self._url = url
        self.add_default_network("lab-project", "us-central1")

    def routes(self) -> list[Route]:
        api, project = "/compute/(?:v1|beta|alpha)/", "projects/[^/]+"
        readable = f"{project}/(?:{WRITABLE}|{RESERVED}|{OPERATIONS}|zones/[^/]+/(?:instanceGroups|autoscalers))"
        return [
            ("GET", f"{api}({project})/aggregated/({AGGREGATED})", self._aggregate),
            ("GET", f"{api}({readable})", self._list),
            ("GET", f"{api}({readable}/[^/]+)", self._get),
            ("POST", f"{api}({project}/{OPERATIONS}/[^/]+)/wait", self._get),
            ("POST", f"{api}({project}/{WRITABLE})", self._insert),
            ("PATCH", f"{api}({project}/{WRITABLE}/[^/]+)", self._patch),
            ("DELETE", f"{api}({project}/{WRITABLE}/[^/]+)", self._delete),
            ("POST", "/lab/reservations", self._seed_reservation),
        ]

    def add_default_network(self, project: str, region: str) -> None:
        network = self._store(f"projects/{project}/global/networks/default", {"autoCreateSubnetworks": True})
        self._store(
            f"projects/{project}/regions/{region}/subnetworks/default",
            {"network": network["selfLink"], "ipCidrRange": "10.128.0.0/20"},
        )

    def policy_topology(self, project: str, region: str, name: str) -> str:
        policy = self._find(f"projects/{project}/regions/{region}/resourcePolicies/{name}")
        return str(policy.get("workloadPolicy", {}).get("acceleratorTopology", ""))

    def reserve(self, project: str, pool: Json) -> bool:
        """Count the pool's VMs against its reservation, if it has one. False if they do not fit."""
        parts = reservation_parts(pool)
        if not parts:
            return True
        names = [f"projects/{parts.get('projects', project)}/zones/{pool['locations'][0]}"]
        for collection in ("reservations", "reservationBlocks", "reservationSubBlocks"):
            if collection in parts:
                names.append(f"{names[-1]}/{collection}/{parts[collection]}")
        vms = pool["initialNodeCount"]
        if any(_free_vms(self._find(name)) < vms for name in names[1:]):
            return False
        for name in names[1:]:
            _use(self.resources[name], vms)
        self._claims[pool["selfLink"]] = names[1:], vms
        return True

    def attach(self, project: str, cluster: Json, pool: Json) -> None:
        """Put the pool in its subnets, which must exist, and which cannot be deleted while it does."""
        extras = pool.get("networkConfig", {}).get("additionalNodeNetworkConfigs", [])
        if extras and pool["networkConfig"].get("acceleratorNetworkProfile"):
            raise ApiError("INVALID_ARGUMENT", "A network profile excludes additional node networks.")
        region, names = pool["locations"][0].rpartition("-")[0], []
        for config in extras + (
            [cluster] if "clusterSecondaryRangeName" in cluster.get("ipAllocationPolicy", {}) else []
        ):
            names.append(f"projects/{project}/regions/{region}/subnetworks/{config['subnetwork']}")
            if _network_of(self._find(names[-1])) != config["network"]:
                raise ApiError("INVALID_ARGUMENT", f"{names[-1]} is not in network {config['network']}.")
        self._attachments[pool["selfLink"]] = names

    def resize(self, pool: Json, vms: int) -> None:
        names, before = self._claims.get(pool["selfLink"], ([], 0))
        for name in names:
            _use(self.resources[name], vms - before)
        self._claims[pool["selfLink"]] = names, vms

    def size_groups(self, project: str, pool: Json) -> None:
        """A pool has a managed instance group in each of its zones."""
        name, size = f"gke-{pool['etag'][:8]}-grp", {"targetSize": pool["initialNodeCount"]}
        pool["instanceGroupUrls"] = [
            self._store(f"projects/{project}/zones/{zone}/instanceGroupManagers/{name}", size)["selfLink"]
            for zone in pool["locations"]
        ]

    def release(self, pool: Json) -> None:
        self._attachments.pop(pool["selfLink"], None)
        for link in pool.get("instanceGroupUrls", []):
            self.resources.pop(link.partition("/v1/")[2], None)
        names, vms = self._claims.pop(pool["selfLink"], ([], 0))
        for name in names:
            _use(self.resources[name], -vms)

    def _seed_reservation(self, request: Request) -> Json:
        spec: Json = {"project": "lab-project", "zone": "us-central1-a", "kind": "specific"} | request.body
        if not {"name", "machineType", "count"} <= set(spec) or spec["kind"] not in ("specific", "aggregate"):
            raise ApiError("INVALID_ARGUMENT", "Give name, machineType and count; kind is specific or aggregate.")
        kind, count = machine(spec["machineType"]), spec["count"]
        if spec["kind"] == "aggregate":
            family = spec["machineType"].split("-")[0]
            accelerator = kind.gpu or f"projects/{PROJECT_NUMBER}/zones/{spec['zone']}/acceleratorTypes/{family}"
            reserved, used = (
                {"accelerator": {"acceleratorType": accelerator, "acceleratorCount": chips}}
                for chips in (count * kind.chips, 0)
            )
            reservation: Json = {
                "aggregateReservation": {
                    "hostCount": count,
                    "inUseHostCount": 0,
                    "reservedResources": [reserved],
                    "inUseResources": [used],
                }
            }
        else:
            properties: Json = {"machineType": spec["machineType"]}
            if kind.gpu:
                properties["guestAccelerators"] = [{"acceleratorType": kind.gpu, "acceleratorCount": kind.chips}]
            reservation = {
                "specificReservation": {"count": str(count), "inUseCount": "0", "instanceProperties": properties}
            }
        _use(reservation, spec.get("inUse", 0))
        reservation |= {"status": "READY", "specificReservationRequired": True}
        name = f"projects/{spec['project']}/zones/{spec['zone']}/reservations/{spec['name']}"
        for block, sub_blocks in spec.get("blocks", {}).items():
            block_name = f"{name}/reservationBlocks/{block}"
            stored = [
                self._store(
                    f"{block_name}/reservationSubBlocks/{sub_block}",
                    {
                        "count": sizes["count"],
                        "inUseCount": sizes.get("inUse", 0),
                        "status": "READY",
                        "healthInfo": {"healthStatus": sizes.get("health", "HEALTHY")},
                    },
                )
                for sub_block, sizes in sub_blocks.items()
            ]
            totals = {key: sum(sub_block[key] for sub_block in stored) for key in ("count", "inUseCount")}
            self._store(block_name, totals | {"status": "READY", "reservationSubBlockCount": len(stored)})
        return self._store(name, merge(reservation, spec.get("fields", {})))

    def _get(self, _: Request, name: str) -> Json:
        return {"resource": self._find(name)} if "/reservationBlocks/" in name else self._find(name)

    def _list(self, _: Request, collection: str) -> Json:
        if "/reservations/" in collection:
            self._find(collection.rpartition("/")[0])
        return {"items": [item for name, item in self.resources.items() if name.rpartition("/")[0] == collection]}

    def _aggregate(self, _: Request, project: str, collection: str) -> Json:
        scopes: Json = {}
        for name, item in self.resources.items():
            words = name.split("/")
            if name.startswith(project + "/") and words[-2] == collection:
                scopes.setdefault("/".join(words[2:4]), {collection: []})[collection].append(item)
        return {"items": scopes}

    def _insert(self, request: Request, collection: str) -> Json:
        name = f"{collection}/{request.body['name']}"
        if name in self.resources:
            raise ApiError("ALREADY_EXISTS", f"The resource '{name}' already exists")
        network = request.body.get("network", "default").rpartition("/")[2]
        if network != "default":
            parent = self._find(f"projects/{name.split('/')[1]}/global/networks/{network}")
            if collection.endswith("/subnetworks"):
                mine = ip_network(request.body["ipCidrRange"])
                for link in parent.setdefault("subnetworks", []):
                    if mine.overlaps(ip_network(self.resources[link.partition("/v1/")[2]]["ipCidrRange"])):
                        raise ApiError("INVALID_ARGUMENT", f"Invalid IPCidrRange: {mine} conflicts with {link}.")
                parent["subnetworks"].append(self._link(name))
        return self._operation("insert", name, self._store(name, request.body))

    def _patch(self, request: Request, name: str) -> Json:
        return self._operation("patch", name, merge(self._find(name), request.body))

    def _delete(self, _: Request, name: str) -> Json:
        resource = self._find(name)
        users = [pool for pool, subnets in self._attachments.items() if name in subnets]
        if "/networks/" in name:
            users += [other for other, item in self.resources.items() if _network_of(item) == resource["name"]]
        if users:
            raise ApiError("FAILED_PRECONDITION", f"The resource '{name}' is already being used by '{users[0]}'")
        for network in self.resources.values():
            if resource["selfLink"] in network.get("subnetworks", []):
                network["subnetworks"].remove(resource["selfLink"])
        return self._operation("delete", name, self.resources.pop(name))

    def _operation(self, kind: str, name: str, target: Json) -> Json:
        return self._store(
            f"{name.rsplit('/', 2)[0]}/operations/operation-{uuid.uuid4()}",
            {"operationType": kind, "status": "DONE", "progress": 100, "targetLink": target["selfLink"]},
        )

    def _store(self, name: str, fields: Json) -> Json:
        words = name.split("/")
        resource = self.resources[name] = fields | {
            "name": words[-1],
            "kind": "compute#" + words[-2].removesuffix("s").replace("Policie", "Policy"),
            "selfLink": self._link(name),
            "creationTimestamp": timestamp(),
        }
        if words[2] != "global":
            resource[words[2].removesuffix("s")] = self._link("/".join(words[:4]))
        return resource

    def _find(self, name: str) -> Json:
        if name not in self.resources:
            raise ApiError("NOT_FOUND", f"The resource '{name}' was not found")
        return self.resources[name]

    def _link(self, name: str) -> str:
        return f"{self._url}/compute/v1/{name}"


def _network_of(resource: Json) -> str:
    return str(resource.get("network", "")).rpartition("/")[2]


def _free_vms(resource: Json) -> int:
    if aggregate := resource.get("aggregateReservation"):
        return int(aggregate["hostCount"] - aggregate["inUseHostCount"])
    counts = resource.get("specificReservation", resource)
    return int(counts["count"]) - int(counts["inUseCount"])


def _use(resource: Json, vms: int) -> None:
    """Add `vms` to the use of a reservation, block or sub-block."""
    if aggregate := resource.get("aggregateReservation"):
        chips = aggregate["reservedResources"][0]["accelerator"]["acceleratorCount"] // max(aggregate["hostCount"], 1)
        aggregate["inUseHostCount"] += vms
        aggregate["inUseResources"][0]["accelerator"]["acceleratorCount"] += vms * chips
    elif specific := resource.get("specificReservation"):
        specific["inUseCount"] = str(int(specific["inUseCount"]) + vms)
    else:
        resource["inUseCount"] += vms
