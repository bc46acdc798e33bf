"""Runs the real xpk, alone or in the lab. conftest.py offers these as fixtures."""

import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.request import ProxyHandler, Request, build_opener

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAB = ROOT / "tests/lab"
PROJECT, ZONE = "lab-project", "us-central1-a"
KUBERNETES = ("kubectl", "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
TIMEOUT_SECONDS = 300

T = TypeVar("T")
Overrides = Mapping[str, str | None]  # None removes the variable.


def cannot_run(reason: str) -> None:
    """Skip the test, except in CI, where everything must run."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(*programs: str) -> None:
    if missing := [name for name in programs if not shutil.which(name)]:
        cannot_run(f"not on PATH: {', '.join(missing)}; scripts/test installs them if it finds micromamba or conda")


def eventually(probe: Callable[[], T], seconds: float = 60) -> T:
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


@dataclass
class Result:
    code: int
    out: str
    err: str
    calls: list[list[str]] = field(default_factory=list)  # In the lab: each gcloud and kubectl that it ran.
    commands: list[list[str]] = field(default_factory=list)  # By its log, which has those for the proxy too.
    pid: int = 0

    @property
    def json(self) -> Any:
        return json.loads(self.out)

    def calls_of(self, words: str) -> list[list[str]]:
        """The calls that hold all of these arguments: "gcloud", or "gcloud node-pools create"."""
        return [argv for argv in self.calls if set(words.split()) <= set(argv)]


class Shell:
    """A folder and an environment in which to run programs."""

    def __init__(self, binary: Path, folder: Path, env: dict[str, str]) -> None:
        self.binary, self.folder, self.env = binary, folder, env

    @property
    def home(self) -> Path:
        return Path(self.env["HOME"])

    def install(self, name: str, script: str) -> None:
        """Put a shell script first on PATH."""
        path = self._first_on_path(name)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def link(self, *programs: str) -> None:
        """Put some of this machine's programs on PATH."""
        for name in programs:
            self._first_on_path(name).symlink_to(shutil.which(name) or name)

    def _first_on_path(self, name: str) -> Path:
        path = Path(self.env["PATH"].split(os.pathsep)[0], name)
        assert not path.exists(), f"{path} is taken"
        return path

    def xpk(self, line: str, *more: str | Path, **options: Any) -> Result:
        """Run xpk with the words of `line`, then `more` as they are. The options are those of `run`."""
        return self.run(self.binary, *shlex.split(line), *more, **options)

    def on_a_terminal(self, columns: int, line: str) -> list[str]:
        """The lines that xpk writes to a standard output of that width."""
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, columns))
        with self.spawn(self.binary, *shlex.split(line), stdout=theirs, env={"NO_COLOR": "1", "TERM": "xterm"}):
            os.close(theirs)
            text = b""
            with suppress(OSError):
                while chunk := os.read(ours, 65536):
                    text += chunk
        os.close(ours)
        return text.decode().splitlines()

    def run(self, *argv: str | Path, code: int | None = 0, stdin: str = "", env: Overrides | None = None) -> Result:
        """Fails the test unless the program exits with `code`. None accepts any."""
        with self.spawn(*argv, env=env) as process:
            out, err = process.communicate(stdin, TIMEOUT_SECONDS)
        assert code in (None, process.returncode), f"{argv} exited with {process.returncode}\n{out}{err}"
        return Result(process.returncode, out, err, pid=process.pid)

    @contextmanager
    def spawn(self, *argv: str | Path, env: Overrides | None = None, **streams: int) -> Iterator[subprocess.Popen[str]]:
        """Start a program, with pipes unless `streams` says otherwise. It does not outlive the block."""
        variables = {name: value for name, value in {**self.env, **(env or {})}.items() if value is not None}
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        with subprocess.Popen(argv, cwd=self.folder, env=variables, text=True, errors="replace", **pipes) as process:
            try:
                yield process
            finally:
                process.kill()


class Lab(Shell):
    """A running lab, which tests/lab/README.md describes. XPK_PROJECT and XPK_ZONE are set."""

    def run(self, *argv: str | Path, **options: Any) -> Result:
        before = len(self.calls())
        result = super().run(*argv, **options)
        result.calls = self.calls()[before:]
        home = Path((options.get("env") or {}).get("HOME") or self.home)
        for log in sorted(home.glob(f".local/state/xpk/logs/*-{result.pid}.log"))[-1:]:
            lines = re.findall(r"^\S+ #\d+ \$ (.*)", log.read_text(), re.MULTILINE)
            result.commands = [line.replace("'", "").split() for line in lines]
        return result

    def kubectl(self, line: str, *more: str | Path, **options: Any) -> Result:
        """As the administrator, whatever xpk has done to the kubeconfig."""
        return self.run("kubectl", f"--kubeconfig={self.env['LAB_KUBECONFIG']}", *shlex.split(line), *more, **options)

    def get(self, line: str) -> Any:
        """An object or a list from the API server: get("jobset train")."""
        return self.kubectl(f"get {line} --output=json").json

    def names(self, line: str) -> list[str]:
        """The sorted names in a list: names("jobsets")."""
        return sorted(item["metadata"]["name"] for item in self.get(line)["items"])

    def place(self, jobset: str, *options: str, code: int = 0) -> str:
        return self.run(sys.executable, LAB / "place", jobset, *options, code=code).out

    def fill(self, count: int, prefix: str = "fill") -> None:
        self.run(sys.executable, LAB / "fill", str(count), f"--prefix={prefix}")

    def calls(self) -> list[list[str]]:
        """The arguments of every gcloud and kubectl that has ended."""
        return [call["argv"] for call in self._request("GET", "calls")["calls"]]

    def state(self) -> Any:
        """All that the stand-in for Google's APIs holds."""
        return self._request("GET", "state")

    def read(self, path: str) -> Any:
        """What one of the smaller stand-ins holds: read("buckets")."""
        return self._request("GET", path)

    def print_in(self, pod: str, *lines: str, container: str = "jax-tpu", namespace: str = "default") -> None:
        """Add to the log of a container of the cluster demo."""
        labels = {"namespace_name": namespace, "pod_name": pod, "container_name": container}
        labels |= {"cluster_name": "demo", "location": ZONE.rpartition("-")[0]}
        self._request("POST", "logs", {"labels": labels, "lines": lines})

    def drop_log_streams(self) -> None:
        self._request("POST", "logs/drop")

    def reserve(self, name: str, machine_type: str, count: int, **more: object) -> None:
        self._request("POST", "reservations", {"name": name, "machineType": machine_type, "count": count, **more})

    @contextmanager
    def supply(self, **facts: object) -> Iterator[None]:
        """What Google says within the block: supply(sellers={"ct5p-hightpu-4t": ["us-east5-a"]})."""
        self._request("POST", "supply", facts)
        try:
            yield
        finally:
            self._request("DELETE", "supply")

    @contextmanager
    def fault(self, kind: str, **matching: object) -> Iterator[None]:
        """Make requests fail within the block: fault("stockout", method="POST", path="nodePools$", count=1)."""
        self._request("POST", "faults", {"kind": kind, **matching})
        try:
            yield
        finally:
            self._request("DELETE", "faults")

    def _request(self, method: str, path: str, body: object = None) -> Any:
        payload = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.env['LAB_URL']}/lab/{path}", payload, method=method)
        with build_opener(ProxyHandler({})).open(request) as reply:
            return json.load(reply)


@contextmanager
def running_lab(binary: Path, folder: Path, *options: str) -> Iterator[Lab]:
    # The lab lasts as long as its command, which hands over the environment and waits for its input to end.
    command = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"
    argv = [sys.executable, str(LAB / "run"), *options, "--", sys.executable, "-c", command]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        line = process.stdout.readline()
        assert line, "the lab did not start"
        yield Lab(binary, folder, json.loads(line) | {"XPK_PROJECT": PROJECT, "XPK_ZONE": ZONE})
