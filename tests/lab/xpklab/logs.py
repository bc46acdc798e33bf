"""What containers have printed. The kubelets serve it, and so does a stand-in for Cloud Logging."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from .common import Json
from .errors import ApiError
from .server import Request, Route

TERM = re.compile(r'([\w.]+)\s*(=~|>=|=)\s*"([^"]*)"')


@dataclass
class Line:
    labels: dict[str, str]
    time: str
    text: str


class Logs:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.drops = 0  # Each one ends the streams that are open.

    def routes(self) -> list[Route]:
        return [
            ("POST", "/lab/logs", self._write),
            ("POST", "/lab/logs/drop", self._drop),
            ("POST", "/logging/v2/entries:list", self._list_entries),
        ]

    def of(self, namespace: str, pod: str, container: str) -> list[Line]:
        wanted = {"namespace_name": namespace, "pod_name": pod, "container_name": container}
        return [line for line in self.lines if wanted.items() <= line.labels.items()]

    def _write(self, request: Request) -> Json:
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        now = f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{nanoseconds:09}Z"
        self.lines += [Line(request.body["labels"], now, text) for text in request.body["lines"]]
        return {}

    def _drop(self, _: Request) -> Json:
        self.drops += 1
        return {}

    def _list_entries(self, request: Request) -> Json:
        """Knows only terms that are joined by AND, and gives one page."""
        terms = TERM.findall(request.body["filter"])
        entries = [
            {"timestamp": line.time, "textPayload": line.text, "resource": {"labels": line.labels}}
            for line in self.lines
            if all(_holds(line, *term) for term in terms)
        ]
        return {"entries": entries[::-1] if request.body["orderBy"].endswith("desc") else entries}


def _holds(line: Line, field: str, operator: str, value: str) -> bool:
    if field == "timestamp":
        return datetime.fromisoformat(line.time) >= datetime.fromisoformat(value)
    if field == "resource.type":
        return value == "k8s_container"
    label = line.labels.get(field.removeprefix("resource.labels."))
    if label is None:
        raise ApiError("INVALID_ARGUMENT", f"The lab's log entries have no {field}.")
    return bool(re.search(value, label)) if operator == "=~" else label == value
