"""A user's machine that can run a local cluster."""

import os
import select
import shutil
import signal
from contextlib import suppress
from pathlib import Path

from harness import Shell

PROGRAMS = ("kubectl", "etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager")


def kill(*pids):
    """Ends the processes as a power cut would, and returns once they are wholly gone.

    A killed process loses its name and its folder first. It holds its locks and ports until its last thread has ended.
    """
    handles = [os.pidfd_open(pid) for pid in pids]
    for number in (signal.SIGSTOP, signal.SIGKILL):  # So that none sees another end.
        for handle in handles:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, number)
    for handle in handles:
        assert select.select([handle], [], [], 60)[0]
        os.close(handle)


class Machine(Shell):
    """A home whose tools folder has the Kubernetes programs, and nothing on PATH."""

    def __init__(self, binary, folder, kubernetes_path):
        super().__init__(binary, folder, {"HOME": str(folder / "home"), "PATH": str(folder / "nothing")})
        self.tools = self.home / ".local/share/xpk/tools/bin"
        self.clusters = self.home / ".local/state/xpk/local"
        self.temporary_clusters = self.clusters.with_name("temporary")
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
            with suppress(OSError, IndexError):
                folder = (entry / "cwd").readlink()
                if folder.parent in (self.clusters, self.temporary_clusters):
                    argv = (entry / "cmdline").read_text().split("\0")
                    program = argv[3] if argv[1] == "__agent" else Path(argv[0]).name
                    found[f"{folder.name}/{program}"] = int(entry.name)
        return found

    def pod_processes(self):
        """The command line of each process of a pod of this machine's clusters, by its id."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"XPK_LOCAL_CLUSTER={self.home}/".encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ").strip()
        return found

    def close(self):
        for pid in [*self.processes().values(), *self.pod_processes()]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
