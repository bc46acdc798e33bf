"""A user's machine that can run a local cluster."""

import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

from harness import Shell

PROGRAMS = ("kubectl", "etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager")


class Machine(Shell):
    """A home whose tools folder has the Kubernetes programs, and nothing on PATH."""

    def __init__(self, binary, folder, kubernetes_path):
        super().__init__(binary, folder, {"HOME": str(folder / "home"), "PATH": str(folder / "nothing")})
        self.tools = self.home / ".local/share/xpk/tools/bin"
        self.clusters = self.home / ".local/state/xpk/local"
        self.tools.mkdir(parents=True)
        for name in PROGRAMS:
            (self.tools / name).symlink_to(shutil.which(name, path=kubernetes_path))

    def kubectl(self, line, **options):
        return self.run(self.tools / "kubectl", *line.split(), **options)

    def submit(self, name, flags, **options):
        return self.xpk(f"workload create --local --cluster demo --workload {name} --command true {flags}", **options)

    def processes(self):
        """The id of each process that runs in the folder of a cluster, by "CLUSTER/PROGRAM"."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                folder = (entry / "cwd").readlink()
                if folder.parent == self.clusters:
                    program = Path((entry / "cmdline").read_text().split("\0")[0]).name
                    found[f"{folder.name}/{program}"] = int(entry.name)
        return found

    def close(self):
        for pid in self.processes().values():
            os.kill(pid, signal.SIGKILL)
