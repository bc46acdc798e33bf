"""A stand-in for the IAM policies of Cloud Storage. Every bucket exists, unless its name starts with "missing"."""

import base64

from .common import Json
from .errors import ApiError
from .server import Request, Route


class Buckets:
    def __init__(self) -> None:
        self.policies: dict[str, Json] = {}

    def routes(self) -> list[Route]:
        bucket = "/storage/b/([^/]+)"
        return [
            ("GET", "/lab/buckets", lambda _: self.policies),
            ("GET", bucket, self._describe),
            ("GET", f"{bucket}/iam", self._get_policy),
            ("PUT", f"{bucket}/iam", self._set_policy),
        ]

    def _describe(self, _: Request, name: str) -> Json:
        if name.startswith("missing"):
            raise ApiError("NOT_FOUND", "The specified bucket does not exist.")
        access = {"uniformBucketLevelAccess": {"enabled": not name.startswith("legacy")}}
        return {"kind": "storage#bucket", "name": name, "iamConfiguration": access}

    def _get_policy(self, request: Request, name: str) -> Json:
        self._describe(request, name)
        return self.policies.get(name, {"kind": "storage#policy", "bindings": [], "etag": _etag(1), "version": 1})

    def _set_policy(self, request: Request, name: str) -> Json:
        etag = self._get_policy(request, name)["etag"]
        if request.body.get("etag", etag) != etag:
            raise ApiError("ABORTED", "The metadata for the bucket was edited during the operation; try again.")
        self.policies[name] = request.body | {"etag": _etag(int(base64.b64decode(etag)) + 1)}
        return self.policies[name]


def _etag(generation: int) -> str:
    return base64.b64encode(str(generation).encode()).decode()
