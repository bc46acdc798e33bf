"""Stand-ins for the small APIs: Resource Manager, Service Usage, Monitoring dashboards, Filestore and more."""

import uuid

from .buckets import Buckets
from .common import PROJECT_NUMBER, Json, timestamp
from .errors import ApiError
from .ml_services import MlServices
from .objects import Objects
from .server import Request, Route


class Services:
    def __init__(self, url: str) -> None:
        self._url = url
        self.dashboards: list[Json] = []
        self.filestores: dict[str, Json] = {}
        self._operations: dict[str, Json] = {}
        self._buckets = Buckets()

    def routes(self) -> list[Route]:
        dashboards = "/monitoring/v1/projects/[^/]+/dashboards"
        file, location = "/file/v1(?:beta1)?/", "projects/[^/]+/locations/[^/]+"
        return [
            (
                "GET",
                "/cloudresourcemanager/v1/projects/([^/:]+)",
                lambda _, name: {
                    "projectId": name,
                    "name": name,
                    "projectNumber": PROJECT_NUMBER,
                    "lifecycleState": "ACTIVE",
                },
            ),
            (
                "GET",
                "/cloudresourcemanager/v3/projects/([^/:]+)",
                lambda _, name: {"projectId": name, "name": f"projects/{PROJECT_NUMBER}", "state": "ACTIVE"},
            ),
            (
                "GET",
                "/serviceusage/v1/(projects/[^/]+/services/([^/:]+))",
                lambda _, name, service: {"name": name, "config": {"name": service}, "state": "ENABLED"},
            ),
            *self._buckets.routes(),
            *Objects(self._url).routes(),
            *MlServices().routes(),
            ("GET", dashboards, lambda _: {"dashboards": self.dashboards}),
            ("POST", dashboards, self._create_dashboard),
            ("GET", f"{file}({location})/instances", self._list_filestores),
            ("POST", f"{file}({location})/instances", self._create_filestore),
            ("GET", f"{file}({location}/instances/[^/]+)", lambda _, name: _find(self.filestores, name)),
            ("DELETE", f"{file}({location}/instances/[^/]+)", self._delete_filestore),
            ("GET", f"{file}({location}/operations/[^/]+)", lambda _, name: _find(self._operations, name)),
        ]

    def _create_dashboard(self, request: Request) -> Json:
        self.dashboards.append(request.body | {"name": f"projects/{PROJECT_NUMBER}/dashboards/{uuid.uuid4()}"})
        return self.dashboards[-1]

    def _list_filestores(self, _: Request, parent: str) -> Json:
        prefix = parent.removesuffix("-") if parent.endswith("/-") else parent + "/"
        return {"instances": [item for name, item in self.filestores.items() if name.startswith(prefix)]}

    def _create_filestore(self, request: Request, parent: str) -> Json:
        name = f"{parent}/instances/{request.query['instanceId']}"
        if name in self.filestores:
            raise ApiError("ALREADY_EXISTS", f"Resource '{name}' already exists")
        networks = [network | {"ipAddresses": ["192.0.2.2"]} for network in request.body.get("networks", [])]
        self.filestores[name] = request.body | {
            "name": name,
            "state": "READY",
            "createTime": timestamp(),
            "networks": networks,
        }
        return self._operation(name, self.filestores[name])

    def _delete_filestore(self, _: Request, name: str) -> Json:
        _find(self.filestores, name)
        del self.filestores[name]
        return self._operation(name, {})

    def _operation(self, target: str, response: Json) -> Json:
        name = f"{target.partition('/instances/')[0]}/operations/operation-{uuid.uuid4()}"
        self._operations[name] = {"name": name, "done": True, "metadata": {"target": target}, "response": response}
        return self._operations[name]


def _find(resources: dict[str, Json], name: str) -> Json:
    if name not in resources:
        raise ApiError("NOT_FOUND", f"Resource '{name}' was not found")
    return resources[name]
