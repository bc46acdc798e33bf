"""Local stand-ins for manifests that kubectl would download, and for what GKE itself installs."""

import hashlib
import json
import re
from functools import reduce

from . import crds
from .common import Json
from .kube import Kube

RELEASE = r"github\.com/kubernetes-sigs/(jobset|kueue)/releases/download/(v[\d.]+)/manifests\.yaml"
INSTALLER = (
    r"raw\.githubusercontent\.com/.+/container-engine-accelerators/[0-9a-f]{40}/.+/(?:nri-)?(.+?)(?:-a4x)?\.yaml"
)
# The setting of a cluster that brings each kind; then its group, name, plural and scope.
GKE_KINDS = (
    ("networkConfig.enableMultiNetworking", "networking.gke.io", "Network", "networks", "Cluster"),
    (
        "networkConfig.enableMultiNetworking",
        "networking.gke.io",
        "GKENetworkParamSet",
        "gkenetworkparamsets",
        "Cluster",
    ),
    ("addonsConfig.rayOperatorConfig.enabled", "ray.io", "RayCluster", "rayclusters", "Namespaced"),
    (
        "addonsConfig.highScaleCheckpointingConfig.enabled",
        "checkpointing.gke.io",
        "CheckpointConfiguration",
        "checkpointconfigurations",
        "Cluster",
    ),
)
RESOURCES = {
    "jobset": {"requests": {"cpu": "500m", "memory": "128Mi"}, "limits": {"memory": "4Gi"}},
    "kueue": {"requests": {"cpu": "500m", "memory": "512Mi"}, "limits": {"cpu": "2", "memory": "512Mi"}},
}


def stand_in(location: str) -> bytes:
    """The YAML stream for https://LOCATION."""
    if match := re.fullmatch(RELEASE, location):
        return _release(*match.groups())
    if match := re.fullmatch(INSTALLER, location):
        daemons = _deployment(match[1], "kube-system", {"name": match[1]}, _idle_pod(match[1])) | {"kind": "DaemonSet"}
        del daemons["spec"]["replicas"]
        return json.dumps(daemons).encode()
    if location.endswith("/cert-manager.yaml"):
        webhook = _deployment("cert-manager-webhook", "cert-manager", {"app": "webhook"}, _idle_pod("webhook"))
        return b"\n---\n".join(json.dumps(x).encode() for x in (_object("v1", "Namespace", "cert-manager"), webhook))
    name = "lab-manifest-" + hashlib.sha1(location.encode()).hexdigest()[:10]
    return json.dumps(_object("v1", "ConfigMap", name) | {"data": {"url": f"https://{location}"}}).encode()


def install_gke_dns(kube: Kube) -> None:
    for name in ("kube-dns", "kube-dns-autoscaler"):
        deployment = _deployment(name, "kube-system", {"k8s-app": name}, _idle_pod(name))
        kube.call("POST", "/apis/apps/v1/namespaces/kube-system/deployments", deployment, ignore=409)


def install_default_storage_class(kube: Kube) -> None:
    metadata = {"name": "standard-rwo", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    fields = {"metadata": metadata, "provisioner": "pd.csi.storage.gke.io", "volumeBindingMode": "WaitForFirstConsumer"}
    kube.call("POST", "/apis/storage.k8s.io/v1/storageclasses", fields, ignore=409)


def install_gke_crds(kube: Kube, cluster: Json) -> None:
    for setting, *names in GKE_KINDS:
        if reduce(lambda fields, key: fields.get(key, {}), setting.split("."), cluster):
            crd = crds.without_schema(*names, ["v1"])
            kube.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd, ignore=409)


def _idle_pod(name: str) -> Json:
    return {"containers": [{"name": name, "image": f"lab.invalid/{name}"}]}


def _release(project: str, tag: str) -> bytes:
    namespace, manager = f"{project}-system", f"{project}-controller-manager"
    pod = {
        "serviceAccountName": manager,
        "containers": [
            {"name": "manager", "image": f"registry.k8s.io/{project}/{project}:{tag}", "resources": RESOURCES[project]}
        ],
    }
    config = {"controller_manager_config.yaml": "kind: Configuration\n"}
    objects = [
        _object("v1", "Namespace", namespace),
        _object("v1", "ServiceAccount", manager, namespace=namespace),
        _object("v1", "ConfigMap", f"{project}-manager-config", namespace=namespace) | {"data": config},
        _deployment(manager, namespace, {"control-plane": "controller-manager"}, pod),
    ]
    return b"\n---\n".join([*crds.documents(project, tag), *(json.dumps(item).encode() for item in objects)])


def _object(api_version: str, kind: str, name: str, **metadata: object) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}}


def _deployment(name: str, namespace: str, labels: dict[str, str], pod: Json) -> Json:
    return _object("apps/v1", "Deployment", name, namespace=namespace, labels=labels) | {
        "spec": {
            "replicas": 1,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        }
    }
