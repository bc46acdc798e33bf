"""Clusters that upstream, or anything else, has made."""

import json
from urllib.request import ProxyHandler, build_opener

import pytest

from clusters import changes_in, claims_of, statuses_of, submit

pytestmark = pytest.mark.records

RELEASE = "github.com/kubernetes-sigs/{}/releases/download/{}/manifests.yaml"


def make_with_gcloud(lab, name, pool):
    where = ("--location=us-central1", "--node-locations=us-central1-a")
    lab.run("gcloud", "container", "clusters", "create", name, *where, "--machine-type=e2-standard-16", "--num-nodes=2")
    lab.run(
        "gcloud",
        "container",
        "node-pools",
        "create",
        pool,
        f"--cluster={name}",
        *where,
        "--spot",
        "--num-nodes=2",
        "--machine-type=ct5p-hightpu-4t",
        "--placement-type=COMPACT",
        "--tpu-topology=2x2x2",
    )


def leave_as_upstream(lab, version, jobset, kueue):
    """One slice of v5p-16, with the releases and objects that upstream installs."""
    make_with_gcloud(lab, "old", "old-np-0")
    for release in (RELEASE.format("jobset", jobset), RELEASE.format("kueue", kueue)):
        lab.kubectl(f"apply --server-side -f https://{release}")
    lab.kubectl("wait --for=condition=Established customresourcedefinitions --all")
    labels = {"cloud.google.com/gke-tpu-accelerator": "tpu-v5p-slice", "cloud.google.com/gke-tpu-topology": "2x2x2"}
    flavor = {"name": "1xv5p-16", "resources": [{"name": "google.com/tpu", "nominalQuota": 8}]}
    queue = {"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["google.com/tpu"], "flavors": [flavor]}]}
    api = "kueue.x-k8s.io/v1beta1"
    objects = [
        ("v1", "ConfigMap", "old-resources-configmap", {"data": {"v5p-16": "2"}}),
        ("v1", "ConfigMap", "old-metadata-configmap", {"data": {"xpk_version": version, "capacity_type": "SPOT"}}),
        ("scheduling.k8s.io/v1", "PriorityClass", "medium", {"value": 500}),
        (api, "ResourceFlavor", "1xv5p-16", {"spec": {"nodeLabels": labels}}),
        (api, "ClusterQueue", "cluster-queue", {"spec": queue}),
        (api, "LocalQueue", "multislice-queue", {"spec": {"clusterQueue": "cluster-queue"}}),
    ]
    manifest = "".join(
        json.dumps({"apiVersion": api, "kind": kind, "metadata": {"name": name}} | body)
        for api, kind, name, body in objects
    )
    lab.kubectl("apply -f -", stdin=manifest)


def image_tags(lab):
    return [
        lab.get(f"deployment {name}-controller-manager -n {name}-system")["spec"]["template"]["spec"]["containers"][0][
            "image"
        ].split(":")[1]
        for name in ("jobset", "kueue")
    ]


@pytest.mark.parametrize(
    ("version", "jobset", "kueue"), [("v1.13.0", "v0.10.1", "v0.17.1"), ("v0.12.0", "v0.8.0", "v0.12.2")]
)
def test_a_cluster_of_upstream_is_used_described_and_grown(start_lab, version, jobset, kueue):
    lab = start_lab()
    leave_as_upstream(lab, version, jobset, kueue)
    submit(lab, "old", "train", "--tpu-type v5p-16")
    assert "placed 2 of 2 pods" in lab.place("train")
    assert lab.xpk("workload list --cluster old --output json").json[0]["state"] == "running"
    assert lab.xpk("cluster describe --cluster old --output json").json["tpu_nodes_in_use"] == 2

    grow = "cluster create --cluster old --tpu-type v5p-16 --num-slices 2 --spot"
    if kueue == "v0.12.2":
        assert "is older than v0.17.1" in lab.xpk("doctor --cluster old").out
        declined = lab.xpk(grow, stdin="n\n", code=1)
        assert "2 queues" in declined.err
        assert "1 unfinished workload (train)" in declined.err
        assert changes_in(declined) == []
        lab.xpk(grow, stdin="y\n")
    else:
        lab.xpk(grow)
    assert statuses_of(lab, "old") == {"old-np-0": "RUNNING", "old-np-1": "RUNNING"}
    assert claims_of(lab, "old") == ({"v5p-16": "4"}, 16)
    assert image_tags(lab) == ["v0.10.1", "v0.17.1"]
    assert lab.names("jobsets") == ["train"]
    assert changes_in(lab.xpk(grow)) == []


def test_adapt_needs_only_a_context_and_a_folder_of_manifests(lab):
    make_with_gcloud(lab, "theirs", "tpus")
    doctor = lab.xpk("doctor --cluster theirs --output json", code=1).json
    failed = {finding["name"]: finding["remedy"] for finding in doctor if finding["status"] == "failed"}
    assert list(failed) == ["JobSet", "Kueue", "queues", "ConfigMaps"]
    assert failed["Kueue"] == "xpk cluster adapt --help"  # No record says what hardware it has.

    for name, tag in (("jobset", "v0.10.1"), ("kueue", "v0.17.1")):
        with build_opener(ProxyHandler({})).open(
            f"{lab.env['LAB_URL']}/lab/manifests/{RELEASE.format(name, tag)}"
        ) as reply:
            (lab.folder / f"{name}-{tag}.yaml").write_bytes(reply.read())
    as_admin = {"KUBECONFIG": lab.env["LAB_KUBECONFIG"]}
    result = lab.xpk("cluster adapt --cluster theirs --context lab --tpu-type v5p-16 --manifests-dir .", env=as_admin)
    assert not result.calls_of("gcloud")
    assert not any("https://" in word for argv in result.calls for word in argv)
    assert claims_of(lab, "theirs") == ({"v5p-16": "2"}, 8)
    assert lab.get("configmap theirs-metadata-configmap")["data"]["capacity_type"] == "UNKNOWN"
    assert "coredns" not in lab.names("deployments -n kube-system")

    assert not submit(lab, "theirs", "train", "--tpu-type v5p-16 --context lab", env=as_admin).calls_of("gcloud")
    assert "placed 2 of 2 pods" in lab.place("train")
    assert changes_in(lab.xpk("cluster adapt --cluster theirs --tpu-type v5p-16")) == []
    assert "failed" not in lab.xpk("doctor --cluster theirs").out

    result = lab.xpk("cluster create --adapt-from-ct --cluster theirs --tpu-type v5p-16 --spot --enable-pd-csi-driver")
    assert "Size the controller of JobSet" in result.err
    assert not result.calls_of("node-pools")
    assert "has no cluster absent" in lab.xpk("cluster adapt --cluster absent --tpu-type v5p-16", code=1).err


def test_doctor_tells_how_to_log_in(lab):
    result = lab.xpk("doctor", env={"CLOUDSDK_AUTH_ACCESS_TOKEN_FILE": None}, code=1)
    lines = {line.split()[1]: line for line in result.out.splitlines()}
    assert lines["login"].startswith("failed")
    assert lines["login"].endswith("gcloud auth login")
    assert lines["project"].split() == ["ok", "project", "lab-project"]
