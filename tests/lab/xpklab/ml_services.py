"""Stand-ins for Vertex AI TensorBoard, a project's IAM policy, and the packages of the ML diagnostics."""

import json
import re

from .common import Json
from .errors import ApiError
from .server import Request, Route


class MlServices:
    def __init__(self) -> None:
        self._boards: dict[str, Json] = {}  # With their experiments, by resource name.
        self._policy: Json = {"bindings": [], "etag": "MQ==", "version": 1}

    def routes(self) -> list[Route]:
        vertex, location = "/aiplatform/v1(?:beta1)?/", "projects/[^/]+/locations/[^/]+"
        project = "/cloudresourcemanager/v1/projects/[^/:]+"
        files = f"/artifactregistry/v1/({location}/repositories/[^/]+/files)"
        return [
            ("GET", "/lab/ml", lambda _: {"tensorboards": self._boards, "policy": self._policy}),
            ("GET", f"{vertex}({location})/tensorboards", self._list_boards),
            ("POST", f"{vertex}({location})/tensorboards", self._create_board),
            ("GET", f"{vertex}({location}/tensorboards/[^/]+)/operations/1", self._operation),
            ("GET", f"{vertex}({location}/tensorboards/[^/]+)", lambda _, name: self._board(name)),
            ("POST", f"{vertex}({location}/tensorboards/[^/]+)/experiments", self._create_experiment),
            ("POST", f"{project}:getIamPolicy", lambda _: self._policy),
            ("POST", f"{project}:setIamPolicy", self._set_policy),
            ("GET", files, _list_files),
            ("GET", f"{files}/([^:]+):[^:]+:[^:]+:download", lambda _, __, package: _package(package)),
            ("GET", f"{files}/([^:]+):[^:]+:[^:]+", lambda _, __, package: {"sizeBytes": len(_package(package))}),
        ]

    def _list_boards(self, _: Request, parent: str) -> Json:
        return {"tensorboards": [self._board(name) for name in self._boards if name.startswith(parent + "/")]}

    def _create_board(self, request: Request, parent: str) -> Json:
        name = f"{parent}/tensorboards/{7000 + len(self._boards)}"
        self._boards[name] = {"displayName": request.body["displayName"], "experiments": []}
        return self._operation(request, name)

    def _operation(self, _: Request, name: str) -> Json:
        return {"name": f"{name}/operations/1", "done": True, "response": self._board(name)}

    def _board(self, name: str) -> Json:
        if name not in self._boards:
            raise ApiError("NOT_FOUND", f"The Tensorboard {name} does not exist.")
        return {"name": name, "displayName": self._boards[name]["displayName"]}

    def _create_experiment(self, request: Request, board: str) -> Json:
        self._board(board)
        name = request.query["tensorboardExperimentId"]
        if name in self._boards[board]["experiments"]:
            raise ApiError("ALREADY_EXISTS", f"TensorboardExperiment {name} already exists.")
        self._boards[board]["experiments"].append(name)
        return {"name": f"{board}/experiments/{name}"}

    def _set_policy(self, request: Request) -> Json:
        self._policy = request.body["policy"]
        return self._policy


def _list_files(request: Request, collection: str) -> Json:
    package, version = re.findall(r'/packages/([^/]+)/versions/([^"]+)', request.query["filter"])[0]
    return {"files": [{"name": f"{collection}/{package}:{version}:{package}-{version}.yaml"}]}


def _package(name: str) -> bytes:
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}).encode()
