"""A real registry on loopback that stands in for Docker Hub and Google's registries, behind a proxy."""

import io
import json
import select
import shutil
import socket
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import Lab, Shell, eventually

HOSTS = ("gcr.io", "us-docker.pkg.dev", "index.docker.io")


def relay(one: socket.socket, other: socket.socket) -> None:
    """Pass bytes both ways until either side ends."""
    with suppress(OSError, ValueError):
        while True:
            for source in select.select([one, other], [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                (other if source is one else one).sendall(data)


@dataclass
class Registry:
    lab: Lab
    log: Path

    def add(self, image: str, platform: str = "linux/amd64") -> None:
        """An image whose one file, /base, holds its name."""
        layer = self.log.with_name("base.tar")
        with tarfile.open(layer, "w") as archive:
            entry = tarfile.TarInfo("base")
            entry.size = len(image)
            archive.addfile(entry, io.BytesIO(image.encode()))
        self.lab.run("crane", "append", "--oci-empty-base", f"--new_layer={layer}", f"--new_tag={image}")
        self.lab.run("crane", "mutate", image, f"--set-platform={platform}")

    def files(self, image: str) -> dict[str, bytes]:
        """The regular files that a container of the image would see."""
        exported = self.log.with_name("exported.tar")
        self.lab.run("crane", "export", image, exported)
        with tarfile.open(exported) as archive:
            return {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}

    def uploads(self) -> int:
        """How many requests have written something."""
        return sum(self.log.read_text().count(f'"{method} /v2/') for method in ("POST", "PATCH", "PUT"))


def _proxy_to(port: int) -> ThreadingHTTPServer:
    class Tunnel(BaseHTTPRequestHandler):
        def do_CONNECT(self) -> None:
            if self.path.removesuffix(":443") not in HOSTS:
                self.send_error(403)
                return
            self.send_response(200)
            self.end_headers()
            with socket.create_connection(("127.0.0.1", port)) as registry:
                relay(self.connection, registry)

        def log_message(self, format: str, *args: object) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Tunnel)


@contextmanager
def serving_registry(shell: Shell, folder: Path, **http: object) -> Iterator[int]:
    """Gives its port on 127.0.0.1. It logs to registry.log."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = {
        "version": "0.1",
        "log": {"level": "error"},
        "storage": {"filesystem": {"rootdirectory": str(folder / "blobs")}},
        "http": {"addr": f"127.0.0.1:{port}", **http},
    }
    (folder / "config.yaml").write_text(json.dumps(config))

    def listens() -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    argv = (shutil.which("docker-registry") or "docker-registry", "serve", folder / "config.yaml")
    with (folder / "registry.log").open("w") as log, shell.spawn(*argv, stdout=log.fileno(), stderr=log.fileno()):
        eventually(listens)
        yield port


@contextmanager
def running_registry(lab: Lab, folder: Path) -> Iterator[Registry]:
    """Points the lab's environment at it."""
    certificate, key, log = folder / "registry.crt", folder / "registry.key", folder / "registry.log"
    names = ",".join(f"DNS:{host}" for host in HOSTS)
    request = (
        f"req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=lab -addext subjectAltName={names}"
    )
    lab.run("openssl", *request.split(), "-keyout", key, "-out", certificate)
    (folder / "roots.crt").write_text(certificate.read_text() + Path(lab.env["SSL_CERT_FILE"]).read_text())
    tls = {"certificate": str(certificate), "key": str(key)}
    with serving_registry(lab, folder, tls=tls) as port, _proxy_to(port) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        lab.env |= dict.fromkeys(("https_proxy", "HTTPS_PROXY"), f"http://127.0.0.1:{proxy.server_port}")
        lab.env |= dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(folder / "roots.crt"))
        try:
            yield Registry(lab, log)
        finally:
            proxy.shutdown()
