"""Plays the kubelet of every virtual Node: bound pods become Ready, deleted pods go away."""

from contextlib import suppress

from .common import Json, timestamp
from .kube import Kube, KubeError


def run(kube: Kube) -> None:
    for pod in kube.watch("/api/v1/pods", fieldSelector="spec.nodeName!="):
        metadata = pod["metadata"]
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        with suppress(KubeError, OSError):  # The pod, or the whole lab, is already gone.
            if metadata.get("deletionGracePeriodSeconds"):
                kube.call("DELETE", f"{path}?gracePeriodSeconds=0")
            elif pod["status"]["phase"] == "Pending":
                kube.call("PATCH", f"{path}/status", {"status": _running(pod)})


def _running(pod: Json) -> Json:
    now = timestamp()
    return {
        "phase": "Running",
        "startTime": now,
        "conditions": [
            {"type": kind, "status": "True", "lastTransitionTime": now}
            for kind in ("PodScheduled", "Initialized", "ContainersReady", "Ready")
        ],
        "containerStatuses": [
            {
                "name": container["name"],
                "image": container["image"],
                "ready": True,
                "state": {"running": {"startedAt": now}},
            }
            for container in pod["spec"]["containers"]
        ],
    }
