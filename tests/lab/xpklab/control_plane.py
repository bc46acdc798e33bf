"""Starts and stops etcd, kube-apiserver, kube-controller-manager and kube-scheduler."""

import json
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from .common import LabError, die_with_parent, find_program
from .kube import Kube, KubeError

START_TIMEOUT_SECONDS = 120
# No node-lifecycle controller: virtual nodes send no heartbeat and must stay Ready.
CONTROLLERS = (
    "daemonset,deployment,garbagecollector,job,namespace,persistentvolume-binder,"
    "podgc,pv-protection,pvc-protection,replicaset,serviceaccount"
)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [s.getsockname()[1] for s in sockets]


class ControlPlane:
    def __init__(self, directory: Path, token: str, kubelet_port: int) -> None:
        self._directory = directory
        self._token = token
        self._kubelet_port = kubelet_port
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._etcd_port, self._peer_port, self._api_port = free_ports(3)
        self.address = f"127.0.0.1:{self._api_port}"
        self.certificate = directory / "apiserver.crt"
        self.kubeconfig = directory / "kubeconfig.json"

    def start(self) -> Kube:
        self._directory.mkdir()
        self._write_kubeconfig()
        self._start_etcd()
        self._start_api_server()
        self._wait("the API server", lambda: Kube(self.kubeconfig).send("GET", "/readyz"))
        shared = [
            f"--kubeconfig={self.kubeconfig}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
        ]
        self._spawn(
            "kube-controller-manager", *shared, f"--controllers={CONTROLLERS}", "--pvclaimbinder-sync-period=1s"
        )
        self._spawn("kube-scheduler", *shared)
        kube = Kube(self.kubeconfig)
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        self._wait("the controller manager", lambda: kube.send("GET", account))
        return kube

    def stop(self) -> None:
        for process in reversed(self._processes.values()):
            process.kill()
            process.wait()

    def pids(self) -> dict[str, int]:
        return {name: process.pid for name, process in self._processes.items()}

    def _start_etcd(self) -> None:
        client = f"http://127.0.0.1:{self._etcd_port}"
        peer = f"http://127.0.0.1:{self._peer_port}"
        (self._directory / "etcd-url").write_text(client)
        self._spawn(
            "etcd",
            f"--data-dir={self._directory / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--heartbeat-interval=20",
            "--election-timeout=100",
        )
        self._wait("etcd", lambda: socket.create_connection(("127.0.0.1", self._etcd_port)).close())

    def _start_api_server(self) -> None:
        tokens = self._directory / "tokens.csv"
        tokens.write_text(f"{self._token},lab-user,1,system:masters\n")
        # The server writes this key with its self-signed certificate, before it reads it.
        key = self._directory / "apiserver.key"
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self._api_port}",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={self._directory}",
            f"--token-auth-file={tokens}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--authorization-mode=RBAC",
            "--allow-privileged=true",
            f"--kubelet-port={self._kubelet_port}",
            "--feature-gates=TranslateStreamCloseWebsocketRequests=false",  # The kubelets speak no SPDY.
            "--enable-admission-plugins=ExtendedResourceToleration",
            "--disable-admission-plugins=TaintNodesByCondition",
        )

    def _write_kubeconfig(self) -> None:
        cluster = {"server": f"https://{self.address}", "certificate-authority": str(self.certificate)}
        self.kubeconfig.write_text(
            json.dumps(
                {
                    "apiVersion": "v1",
                    "kind": "Config",
                    "current-context": "lab",
                    "clusters": [{"name": "lab", "cluster": cluster}],
                    "users": [{"name": "lab", "user": {"token": self._token}}],
                    "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
                }
            )
        )

    def _spawn(self, name: str, *arguments: str) -> None:
        with (self._directory / f"{name}.log").open("wb") as log:
            self._processes[name] = subprocess.Popen(
                [find_program(name), *arguments],
                env={},
                start_new_session=True,
                preexec_fn=die_with_parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _wait(self, what: str, probe: Callable[[], object]) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            for name, process in self._processes.items():
                if process.poll() is not None:
                    log = (self._directory / f"{name}.log").read_text(errors="replace")
                    raise LabError(f"{name} exited with {process.returncode}:\n{log[-2000:]}")
            try:
                probe()
                return
            except (OSError, KubeError):
                time.sleep(0.1)
        raise LabError(f"{what} was not ready after {START_TIMEOUT_SECONDS} s")
