"""The CRDs of a JobSet or Kueue release: the real ones if they are beside the checkout, else schema-less ones."""

import gzip
import json
import os

from .common import LAB_SOURCE, Json, LabError
from .errors import ApiError

# XPK_WITHOUT_RECORDS has the lab be what it is in a user's clone.
IS_WITHOUT_RECORDS = bool(os.environ.get("XPK_WITHOUT_RECORDS"))
REAL = LAB_SOURCE.parents[2] / "shared/crds"
# Kind, plural and scope.
KUEUE_KINDS = (
    ("AdmissionCheck", "admissionchecks", "Cluster"),
    ("ClusterQueue", "clusterqueues", "Cluster"),
    ("LocalQueue", "localqueues", "Namespaced"),
    ("ProvisioningRequestConfig", "provisioningrequestconfigs", "Cluster"),
    ("ResourceFlavor", "resourceflavors", "Cluster"),
    ("Topology", "topologies", "Cluster"),
    ("Workload", "workloads", "Namespaced"),
    ("WorkloadPriorityClass", "workloadpriorityclasses", "Cluster"),
)


def require_real_in_ci() -> None:
    if os.environ.get("CI") and not IS_WITHOUT_RECORDS and not REAL.is_dir():
        raise LabError(f"CI is set, so the real CRDs must be in {REAL}")


def documents(project: str, tag: str) -> list[bytes]:
    """One YAML document for each CRD."""
    if IS_WITHOUT_RECORDS or not REAL.is_dir():
        return [json.dumps(crd).encode() for crd in _schemaless(project, tag)]
    files = sorted((REAL / f"{project}-{tag}").glob("*.yaml*"))
    if not files:
        raise ApiError("NOT_FOUND", f"There are no CRDs for {project} {tag} in {REAL}.")
    return [gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files]


def _schemaless(project: str, tag: str) -> list[Json]:
    if project == "jobset":
        return [without_schema("jobset.x-k8s.io", "JobSet", "jobsets", "Namespaced", ["v1alpha2"])]
    minor = int(tag.split(".")[1])
    return [without_schema("kueue.x-k8s.io", *names, _kueue_versions(names[0], minor)) for names in KUEUE_KINDS]


def _kueue_versions(kind: str, minor: int) -> list[str]:
    if minor >= 15:
        return ["v1beta2", "v1beta1"]
    return ["v1alpha1" if kind == "Topology" and minor < 14 else "v1beta1"]


def without_schema(group: str, kind: str, plural: str, scope: str, versions: list[str]) -> Json:
    """The first version is the one stored."""
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"served": True, "schema": anything, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [served | {"name": name, "storage": name == versions[0]} for name in versions],
        },
    }
