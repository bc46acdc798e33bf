"""scripts/quickstart on a machine with no Kubernetes programs, against a loopback copy of their releases."""

import gzip
import hashlib
import io
import re
import shutil
import tarfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness import KUBERNETES, ROOT, Result, Shell

BASICS = "chmod cat curl dirname grep gzip ln mkdir mktemp mv rm sed sha256sum tar uname xargs echo"


class Releases(ThreadingHTTPServer):
    """Lays programs out as their makers do. Each is a script that starts this machine's own."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Download)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.corrupt = ""  # Files whose path ends so differ from their checksum.
        self.requests: list[str] = []

    def content(self, path: str) -> bytes | None:
        if path.endswith(".sha256"):
            return digest(self.content(path.removesuffix(".sha256")))
        if match := re.fullmatch(r"/etcd/(v[\d.]+)/SHA256SUMS", path):
            names = [f"etcd-{match[1]}-linux-{architecture}.tar.gz" for architecture in ("ppc64le", "amd64", "arm64")]
            return b"".join(digest(self.content(f"/etcd/{match[1]}/{name}")) + f"  {name}\n".encode() for name in names)
        if match := re.fullmatch(r"/etcd/(v[\d.]+)/(etcd-\1-linux-\w+)\.tar\.gz", path):
            return archive(f"{match[2]}/etcd", launcher("etcd"))
        if match := re.fullmatch(r"/kubernetes/v[\d.]+/bin/linux/(?:amd64|arm64)/(kube[a-z-]+)", path):
            return launcher(match[1])
        return None


class Download(BaseHTTPRequestHandler):
    server: Releases

    def do_GET(self) -> None:
        self.server.requests.append(self.path)
        content = self.server.content(self.path)
        self.send_response(404 if content is None else 200)
        self.end_headers()
        self.wfile.write(content or b"")
        if self.server.corrupt and self.path.endswith(self.server.corrupt):
            self.wfile.write(b"\n")


def launcher(program: str) -> bytes:
    return f'#!/bin/sh\nexec {shutil.which(program)} "$@"\n'.encode()


def archive(name: str, content: bytes) -> bytes:
    packed, entry = io.BytesIO(), tarfile.TarInfo(name)
    entry.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(entry, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), mtime=0)


def digest(content: bytes | None) -> bytes:
    return hashlib.sha256(content or b"").hexdigest().encode()


@pytest.fixture
def releases() -> Iterator[Releases]:
    with Releases() as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


@pytest.fixture
def machine(bare: Shell, releases: Releases) -> Iterator[Shell]:
    bare.link(*BASICS.split())
    bare.env |= {
        "XPK_BINARY": str(bare.binary),
        "XPK_KUBERNETES_RELEASES": f"{releases.url}/kubernetes",
        "XPK_ETCD_RELEASES": f"{releases.url}/etcd",
    }
    yield bare
    bare.xpk("cluster delete --local --cluster demo --force", code=None)


def quickstart(machine: Shell) -> Result:
    return machine.run(ROOT / "scripts/quickstart")


def tools(machine: Shell) -> list[str]:
    return sorted(path.name for path in Path(machine.home, ".local/share/xpk/tools/bin").iterdir())


@pytest.mark.usefixtures("kubernetes_path")
def test_it_downloads_the_programs_once_and_places_a_workload_each_time(machine: Shell, releases: Releases) -> None:
    first = quickstart(machine)
    assert tools(machine) == sorted(KUBERNETES)
    releases.requests.clear()
    second = quickstart(machine)
    assert releases.requests == []
    for result in (first, second):
        assert "placed 32 of 32 pods" in result.out
        assert re.search(r"^train .* rehearsed ", result.out, re.MULTILINE)
        assert "Could not get JAX from conda-forge or pip" in result.err
        assert "I am worker 0 of slice 0, of 2 slices." in result.out

    *on_gke, removal = re.findall(rf"^  {re.escape(str(machine.binary))} (.*)", second.out, re.MULTILINE)
    assert [bool(machine.xpk(line, "--dry-run").out) for line in on_gke] == [True, True, True]
    machine.xpk(removal)
    assert machine.xpk("cluster list --local --output json").json == []


@pytest.mark.usefixtures("kubernetes_path")
def test_it_prefers_path_and_then_conda_forge_and_ends_with_training(
    machine: Shell, releases: Releases, jax: Path
) -> None:
    machine.link("kubectl")
    links = "; ".join(f'ln -s {shutil.which(name)} "$2/bin/"' for name in KUBERNETES)
    python = f'printf \'#!/bin/sh\\nexec {jax}/python3 "$@"\' >"$2/bin/python3"; chmod +x "$2/bin/python3"'
    skip = 'until [ "$1" = --prefix ]; do shift; done'
    machine.install("conda", f'echo "$@" >>asked; {skip}; mkdir -p "$2/bin"; {links}; {python}')

    printed = quickstart(machine).out
    assert "placed 32 of 32 pods" in printed
    assert "process 0 of 4, 16 devices\nfinal loss 0.0846" in printed.split("$ xpk try")[1]
    asked = (machine.folder / "asked").read_text()
    assert "--override-channels --channel conda-forge kubernetes-server" in asked
    assert "--override-channels --channel conda-forge python jax" in asked
    assert tools(machine) == sorted(set(KUBERNETES) - {"kubectl"})
    assert releases.requests == []


def test_without_conda_jax_comes_from_pip(machine: Shell) -> None:
    # Its venv has a python3 that can import JAX only after pip has been asked for it.
    inner = 'case "$*" in *"pip install"*jax) : >"$0.has";; *) [ -e "$0.has" ];; esac'
    machine.install(
        "python3", f"""mkdir -p "$3/bin"; printf '#!/bin/sh\\n{inner}' >"$3/bin/python3"; chmod +x "$3"/bin/*"""
    )
    script = f'source {ROOT}/scripts/lib/setup.sh; source {ROOT}/scripts/lib/jax.sh; provide_jax && echo "$jax"'
    assert machine.run("/bin/bash", "-c", script).out == f"{machine.home}/.cache/xpk-dev/jax/bin\n"


@pytest.mark.parametrize(("corrupt", "installed"), [(".tar.gz", []), ("kube-apiserver", ["etcd"])])
def test_a_download_with_the_wrong_checksum_is_not_installed(
    machine: Shell, releases: Releases, corrupt: str, installed: list[str]
) -> None:
    releases.corrupt = corrupt
    assert f"{corrupt} does not have its published SHA-256" in quickstart(machine).err
    assert tools(machine) == installed


def test_without_the_programs_it_shows_the_plans_and_says_what_is_missing(machine: Shell, releases: Releases) -> None:
    machine.install("micromamba", "exit 1")
    machine.env["XPK_ETCD_RELEASES"] = f"{releases.url}/gone"
    result = quickstart(machine)
    assert "gcloud container node-pools create demo-np-1" in result.out
    assert "kind: JobSet" in result.out
    assert "etcd kube-apiserver kube-controller-manager kube-scheduler kubectl" in result.out
    assert tools(machine) == []
