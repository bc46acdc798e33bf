"""A small JSON client for the Kubernetes API server."""

import http.client
import json
import os
import ssl
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from .common import Json, LabError


class KubeError(LabError):
    def __init__(self, status: int, text: bytes) -> None:
        try:
            message = json.loads(text)["message"]
        except (ValueError, KeyError):
            message = text.decode(errors="replace")
        super().__init__(f"HTTP {status}: {message}")
        self.status = status


class Kube:
    """Keeps one connection per thread."""

    def __init__(self, kubeconfig: Path) -> None:
        config = json.loads(kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        self._address = urlsplit(cluster["server"]).netloc
        self._tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self._authorization = "Bearer " + config["users"][0]["user"]["token"]
        self._local = threading.local()

    @classmethod
    def from_environment(cls) -> "Kube":
        if "LAB_DIR" not in os.environ:
            raise LabError("LAB_DIR is not set: start this through tests/lab/run")
        return cls(Path(os.environ["LAB_DIR"], "control-plane", "kubeconfig.json"))

    def send(self, method: str, path: str, body: Json | None = None) -> bytes:
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect(timeout=120)
        connection = self._local.connection
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": self._authorization, "Content-Type": media}
        payload = None if body is None else json.dumps(body).encode()
        while True:
            reused = connection.sock is not None
            try:
                connection.request(method, path, payload, headers)
                response = connection.getresponse()
                text: bytes = response.read()
                break
            except OSError:
                connection.close()
                if not reused:  # The server may close an idle connection.
                    raise
        if response.status >= 400:
            raise KubeError(response.status, text)
        return text

    def call(self, method: str, path: str, body: Json | None = None, ignore: int = 0) -> Json:
        """Return the decoded reply, or {} if its HTTP status is `ignore`."""
        try:
            reply: Json = json.loads(self.send(method, path, body))
        except KubeError as error:
            if error.status != ignore:
                raise
            return {}
        return reply

    def items(self, path: str, **query: str) -> list[Json]:
        items: list[Json] = self.call("GET", f"{path}?{urlencode(query)}")["items"]
        return items

    def watch(self, path: str, **query: str) -> Iterator[Json]:
        """Yield objects as they appear or change, for ever. Waits for `path` to exist."""
        target = f"{path}?{urlencode({**query, 'watch': '1', 'resourceVersion': '0'})}"
        connection = self._connect(timeout=None)
        while True:
            try:
                connection.request("GET", target, headers={"Authorization": self._authorization})
                response = connection.getresponse()
                for line in response if response.status == 200 else ():
                    event = json.loads(line)
                    if event["type"] in ("ADDED", "MODIFIED"):
                        yield event["object"]
            except (OSError, http.client.HTTPException, ValueError):
                pass
            connection.close()
            time.sleep(0.5)

    def _connect(self, timeout: float | None) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(self._address, timeout=timeout, context=self._tls)
