"""Faults that a test injects through POST /lab/faults."""

import re

from .common import Json
from .errors import ApiError

# The request is refused and changes nothing.
REFUSALS = {
    "403": ("PERMISSION_DENIED", "The caller does not have permission."),
    "429": ("RESOURCE_EXHAUSTED", "Quota exceeded for quota metric 'Requests' and limit 'Requests per minute'."),
    "503": ("UNAVAILABLE", "The service is currently unavailable."),
    "incompatible": ("FAILED_PRECONDITION", "Cluster is running incompatible operation operation-0-injected."),
}
# A request for VMs is accepted, then its operation fails: condition code and message.
OPERATION_FAILURES = {
    "stockout": (
        "GCE_STOCKOUT",
        "[GCE_STOCKOUT]: Requested resource is exhausted: "
        "the zone does not have enough resources available to fulfill the request.",
    ),
    "queued": ("GCE_STOCKOUT", "Due to a lack of capacity, the nodes will be created asynchronously."),
    "short": ("UNKNOWN", "1 node is not ready."),
    "quota": ("GCE_QUOTA_EXCEEDED", "[GCE_QUOTA_EXCEEDED]: Insufficient quota to satisfy the request."),
}


# What a pool is afterwards, if not in ERROR.
FAILED_STATUSES = {"queued": "PROVISIONING", "short": "RUNNING_WITH_ERROR"}


class Faults:
    def __init__(self) -> None:
        self.pending: list[Json] = []

    def add(self, spec: Json) -> Json:
        fault: Json = {"method": ".*", "path": "", "body": "", "count": 1} | spec | {"kind": str(spec.get("kind"))}
        kinds = [*REFUSALS, *OPERATION_FAILURES]
        if fault["kind"] not in kinds or len(fault) != 5 or not isinstance(fault["count"], int):
            raise ApiError("INVALID_ARGUMENT", f"Give method, path, body, count and a kind from {kinds}.")
        try:
            for name in ("method", "path", "body"):
                re.compile(fault[name])
        except (re.error, TypeError) as error:
            raise ApiError("INVALID_ARGUMENT", f"Bad regex in {name}: {error}") from None
        self.pending.append(fault)
        return fault

    def clear(self) -> Json:
        self.pending.clear()
        return {}

    def take(self, method: str, path: str, body: str) -> str | None:
        """Use up one count of the first fault that matches, and return its kind."""
        for fault in self.pending:
            if (
                fault["count"] > 0
                and re.fullmatch(fault["method"], method)
                and re.search(fault["path"], path)
                and re.search(fault["body"], body)
            ):
                fault["count"] -= 1
                return str(fault["kind"])
        return None

    @staticmethod
    def refuse(kind: str | None) -> None:
        if kind in REFUSALS:
            raise ApiError(*REFUSALS[kind])
