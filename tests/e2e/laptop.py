"""A user's machine on which a local cluster runs its pods."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import ROOT, cannot_run, eventually, require
from machine import Machine

DEMO = "--local --cluster demo"
ONE_POD, TWO_PODS = "--tpu-type v5p-8", "--tpu-type v5p-16"
FOUR_PODS = f"{TWO_PODS} --num-slices 2"
TRAIN = (ROOT / "examples/train.py").read_text()
TRAINED = "process 0 of 4, 16 devices\nfinal loss 0.0846\n"


def require_sandboxes():
    require("bwrap")
    trial = [shutil.which("bwrap"), "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "/bin/true"]
    if subprocess.run(trial, capture_output=True, check=False).returncode != 0:
        cannot_run("this kernel or container does not let bubblewrap work")


class Laptop(Machine):
    """It works in a folder with train.py. Its PATH has a folder of its own, and JAX's if that is given."""

    def __init__(self, binary, folder, kubernetes_path, *, sandboxes, jax=None):
        super().__init__(binary, folder, kubernetes_path)
        self.folder = folder / "my code"
        self.folder.mkdir()
        (folder / "bin").mkdir()
        self.env["PATH"] = os.pathsep.join(map(str, filter(None, [folder / "bin", jax])))
        self.write("train.py", TRAIN)
        self.sandboxes = sandboxes
        if sandboxes:
            require_sandboxes()
            self.link("bwrap")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def create(self, hardware=FOUR_PODS, *more):
        return self.xpk(f"cluster create {DEMO} --run {hardware}", *more)

    def start(self, name, command, flags=FOUR_PODS, **options):
        return self.xpk(f"workload create {DEMO} --workload {name} {flags} --command", command, **options)

    def finish(self, name, command, flags=FOUR_PODS, **options):
        """Runs a workload to its end, and gives what its first worker printed."""
        return self.start(name, command, f"{flags} --follow", **options).out

    def workload(self, line, *more, **options):
        return self.xpk(f"workload {line} {DEMO}", *more, **options)

    def log(self, name, flags="--all"):
        return self.workload(f"logs {name} {flags}").out

    def await_lines(self, name, line, count=4):
        try:
            eventually(lambda: self.log(name).count(line) >= count)
        except AssertionError as error:
            raise AssertionError(self.workload(f"describe {name}", code=None).out) from error

    def states(self):
        return {item["name"]: item["state"] for item in self.workload("list --output json").json}

    def clear(self):
        """Deletes all workloads, and waits until nothing of them is left."""
        self.workload("delete --force")
        self.kubectl("--context=xpk-local-demo delete jobs,pods --all")
        eventually(lambda: not self.pod_processes())

    def listeners(self, pids=None):
        """Where those processes, or else the ones of pods, listen for TCP, as /proc/net spells it."""
        sockets = set()
        for pid in pids or self.pod_processes():
            with suppress(OSError):
                sockets |= {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()}
        rows = [row.split() for table in ("tcp", "tcp6") for row in Path("/proc/net", table).read_text().splitlines()]
        return [row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


@contextmanager
def open_laptop(*arguments, **options):
    laptop = Laptop(*arguments, **options)
    try:
        yield laptop
    finally:
        laptop.close()
