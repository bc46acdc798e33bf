"""Stand-ins for what Google says of its supply: zones, machine types, quotas, and advice on Spot and flex-start."""

from .common import Json, merge, timestamp
from .errors import ApiError
from .machines import CATALOG, machine
from .server import Request, Route

REGIONS = {"us-central1": "abc", "us-east5": "abc", "europe-west1": "b", "europe-west4": "ab"}
ZONES = [f"{region}-{letter}" for region, letters in REGIONS.items() for letter in letters]
OLDER_HARDWARE = ("TPU_PODSLICE_V4", "TPU_LITE_PODSLICE_V5", "NVIDIA_L4_GPUS", "NVIDIA_A100_GPUS")
METRICS = (
    *OLDER_HARDWARE,
    *(f"PREEMPTIBLE_{name}" for name in (*OLDER_HARDWARE, "NVIDIA_H100_GPUS")),
    "M1_CPUS",
    "N2_CPUS",
)
AMPLE = 100_000


class Supply:
    def __init__(self, url: str) -> None:
        self._url = url
        self._facts: Json = {}
        self._reset()

    def routes(self) -> list[Route]:
        api = "/compute/(?:v1|beta|alpha)/(projects/[^/]+)"
        quotas = "/cloudquotas/v1/projects/[^/]+/locations/global/services/compute.googleapis.com/quotaInfos"
        return [
            ("GET", f"{api}/zones", lambda _, project: {"items": [self._named(project, "zones", z) for z in ZONES]}),
            ("GET", f"{api}/regions", lambda _, project: {"items": [self._region(project, r) for r in REGIONS]}),
            ("GET", f"{api}/aggregated/machineTypes", self._all_machine_types),
            ("GET", f"{api}/zones/([^/]+)/machineTypes", lambda _, *at: {"items": self._machine_types(*at)}),
            ("GET", f"{api}/zones/([^/]+)/machineTypes/([^/]+)", lambda _, *at: self._machine_type(*at)),
            ("POST", f"{api}/regions/[^/]+/advice/capacity", self._odds),
            ("POST", f"{api}/regions/([^/]+)/advice/capacityHistory", self._spot_prices),
            ("GET", f"{quotas}/([^/]+)-per-project-region", self._quota),
            ("POST", "/lab/supply", lambda request: merge(self._facts, request.body)),
            ("DELETE", "/lab/supply", lambda _: self._reset()),
        ]

    def _reset(self) -> Json:
        self._facts = {"sellers": {}, "quotas": {}, "usage": {}, "odds": {}, "spotPrices": {}}
        return {}

    def _named(self, project: str, collection: str, name: str) -> Json:
        return {"name": name, "selfLink": f"{self._url}/compute/v1/{project}/{collection}/{name}"}

    def _sells(self, zone: str, name: str) -> bool:
        return zone in self._facts["sellers"].get(name, ZONES)

    def _machine_type(self, project: str, zone: str, name: str) -> Json:
        if zone not in ZONES:
            raise ApiError("INVALID_ARGUMENT", f"Invalid value for field 'zone': '{zone}'. Unknown zone.")
        if not self._sells(zone, name):
            raise ApiError("NOT_FOUND", f"The resource '{project}/zones/{zone}/machineTypes/{name}' was not found")
        kind = machine(name)
        sizes = {"zone": zone, "guestCpus": kind.cpus, "memoryMb": round(kind.memory_gib * 1024)}
        return self._named(project, f"zones/{zone}/machineTypes", name) | sizes

    def _machine_types(self, project: str, zone: str) -> list[Json]:
        return [self._machine_type(project, zone, name) for name in CATALOG if self._sells(zone, name)]

    def _all_machine_types(self, _: Request, project: str) -> Json:
        return {"items": {f"zones/{zone}": {"machineTypes": self._machine_types(project, zone)} for zone in ZONES}}

    def _limit(self, quota: str, region: str) -> int:
        return int(self._facts["quotas"].get(quota, {}).get(region, AMPLE))

    def _region(self, project: str, region: str) -> Json:
        usage = self._facts["usage"]
        quotas = [
            {"metric": name, "limit": self._limit(name, region), "usage": usage.get(name, {}).get(region, 0)}
            for name in METRICS
        ]
        return self._named(project, "regions", region) | {"quotas": quotas}

    def _quota(self, _: Request, quota: str) -> Json:
        """The regions with a limit of their own come first. A limit of 0 is left out."""
        entries: list[Json] = [
            {
                "dimensions": {"region": region},
                "details": {"value": str(limit)} if limit else {},
                "applicableLocations": [region],
            }
            for region, limit in self._facts["quotas"].get(quota, {}).items()
        ]
        entries.append({"details": {"value": str(AMPLE)}, "applicableLocations": list(REGIONS)})
        return {"quotaId": f"{quota}-per-project-region", "dimensionsInfos": entries}

    def _odds(self, request: Request, _: str) -> Json:
        zone = request.body["distributionPolicy"]["zones"][0]["zone"].removeprefix("zones/")
        model = request.body["instanceProperties"]["scheduling"]["provisioningModel"]
        if (odds := self._facts["odds"].get(model, {}).get(zone)) is None:
            raise ApiError("INVALID_ARGUMENT", "The machine type is not supported.")
        shard = {"zone": zone, "instanceCount": request.body["size"], "provisioningModel": model}
        return {"recommendations": [{"scores": {"obtainability": odds}, "shards": [shard]}]}

    def _spot_prices(self, _: Request, __: str, region: str) -> Json:
        if (dollars := self._facts["spotPrices"].get(region)) is None:
            return {}
        units, nanos = divmod(round(dollars * 10**9), 10**9)
        price = {"currencyCode": "USD", "units": str(units), "nanos": nanos}
        return {"priceHistory": [{"interval": {"startTime": timestamp()}, "listPrice": price}]}
