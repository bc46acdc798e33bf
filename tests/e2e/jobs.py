"""Submits workloads to the cluster demo, and plays the parts of JobSet, Kueue and the containers."""

import json
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from harness import TIMEOUT_SECONDS, Lab, eventually

CREATE = "workload create --cluster demo --tpu-type v5p-16 --command true"
READY_IMAGE = "--docker-image lab.invalid/trainer:1"
RECORDS = "workloads.kueue.x-k8s.io"


def make_cluster(lab: Lab) -> None:
    """Two slices of two VMs."""
    lab.xpk("cluster create --cluster demo --tpu-type v5p-16 --num-slices 2 --spot")


def remove_all(lab: Lab) -> None:
    lab.kubectl(f"delete jobsets,{RECORDS},jobs,pods,events --all --wait=false")


def condition(kind: str, reason: str, message: str = "", status: str = "True") -> dict[str, str]:
    time = "2026-01-01T00:00:00Z"
    return {"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": time}


def set_status(lab: Lab, name: str, status: dict[str, Any]) -> None:
    lab.kubectl(f"patch {name} --subresource=status --type=merge --patch", json.dumps({"status": status}))


@dataclass
class Job:
    lab: Lab
    name: str

    @classmethod
    def submit(cls, lab: Lab, name: str, flags: str = "") -> "Job":
        lab.xpk(f"{CREATE} {READY_IMAGE} --workload {name} {flags}")
        job = cls(lab, name)
        eventually(lambda: "status" in job.record)
        return job

    @classmethod
    def start(cls, lab: Lab, name: str, flags: str = "") -> "Job":
        job = cls.submit(lab, name, flags)
        job.place()
        return job

    def place(self) -> None:
        self.lab.place(self.name)
        eventually(lambda: all(pod["status"]["phase"] == "Running" for pod in self._pods()))

    @property
    def uid(self) -> str:
        return self.lab.get(f"jobset {self.name}")["metadata"]["uid"]

    @property
    def record(self) -> dict[str, Any]:
        """Kueue's Workload."""
        return next(iter(self.lab.get(f"{RECORDS} --selector=kueue.x-k8s.io/job-uid={self.uid}")["items"]), {})

    @property
    def record_name(self) -> str:
        return f"{RECORDS}/{self.record['metadata']['name']}"

    @property
    def pods(self) -> list[str]:
        """By slice, then by worker."""
        return sorted(pod["metadata"]["name"] for pod in self._pods())

    def end(self, succeeded: bool = True) -> None:
        failed = condition("Failed", "FailJobSetFailurePolicyAction", f"(first failed job: {self.name}-slice-job-0)")
        ending = condition("Completed", "AllJobsCompleted", "jobset completed successfully") if succeeded else failed
        set_status(self.lab, f"jobset/{self.name}", {"conditions": [ending]})

    def set_container(self, pod: str, phase: str, state: dict[str, Any]) -> None:
        container = {"name": "jax-tpu", "image": "lab.invalid/trainer:1", "ready": False, "state": state}
        set_status(self.lab, f"pod/{pod}", {"phase": phase, "containerStatuses": [container]})

    def remove_pods(self) -> None:
        self.lab.kubectl(f"delete jobs,pods --selector=jobset.sigs.k8s.io/jobset-name={self.name}")

    def _pods(self) -> list[dict[str, Any]]:
        return self.lab.get(f"pods --selector=jobset.sigs.k8s.io/jobset-name={self.name}")["items"]


class Background:
    """A running xpk, and what it has printed so far."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process
        self._lines: dict[IO[str] | None, list[str]] = {process.stdout: [], process.stderr: []}
        self._readers = [threading.Thread(target=self._read, args=[stream], daemon=True) for stream in self._lines]
        for reader in self._readers:
            reader.start()

    @property
    def out(self) -> str:
        return "".join(self._lines[self._process.stdout])

    @property
    def err(self) -> str:
        return "".join(self._lines[self._process.stderr])

    def says(self, text: str) -> None:
        eventually(lambda: text in self.out + self.err or self._process.poll() is not None)
        assert text in self.out + self.err

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def code(self) -> int:
        self._process.wait(TIMEOUT_SECONDS)
        for reader in self._readers:
            reader.join()
        return self._process.returncode

    def _read(self, stream: IO[str]) -> None:
        for line in stream:
            self._lines[stream].append(line)


@contextmanager
def background(lab: Lab, line: str, **options: Any) -> Iterator[Background]:
    with lab.spawn(lab.binary, *line.split(), **options) as process:
        running = Background(process)
        try:
            yield running
        finally:
            running.interrupt()
            running.code()
