"""Attaching, mounting and detaching each type of storage, in the lab."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from clusters import changes_in, cluster_in
from harness import PROJECT, eventually
from jobs import CREATE, READY_IMAGE, Job, remove_all, set_status

pytestmark = pytest.mark.records

STORAGES = "storages.xpk.x-k8s.io"
WRITABLE = "--mount-point /data --readonly false --auto-mount true"
BUCKET = f"storage attach data --cluster demo --type gcsfuse --size 64 {WRITABLE}"
FILESTORE = "--cluster demo --type gcpfilestore --vol share --readonly false"


def manifest(kind, name="given", **volume):
    common = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    source = {"csi": {"driver": f"{kind}.csi.storage.gke.io", "volumeHandle": f"{PROJECT}/us-central1-a/{name}"}}
    return [
        {
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": {"name": f"{name}.volume"},
            "spec": common | source | {"capacity": {"storage": "1Ti"}} | volume,
        },
        {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": f"{name}-claim"},
            "spec": common | {"volumeName": f"{name}.volume", "resources": {"requests": {"storage": "1Ti"}}},
        },
    ]


def save(shell, objects):
    (shell.folder / "volume.yaml").write_text(yaml.safe_dump_all(objects))


def leftovers(lab):
    return [name for name in lab.names(f"{STORAGES},pv,pvc,storageclasses") if name != "standard-rwo"]


def placed_pod(lab, flags=""):
    """Runs a workload, and gives one of its pods."""
    job = Job.start(lab, "train", flags)
    return lab.get(f"pod {job.pods[0]}")


def mounts_of(pod):
    """The source of each mount that is not xpk's own, with whether it is read-only."""
    volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
    found = {}
    for mount in pod["spec"]["containers"][0]["volumeMounts"]:
        volume = volumes[mount["name"]]
        source = volume.get("persistentVolumeClaim", {}).get("claimName")
        if source := source or volume.get("csi", {}).get("volumeAttributes", {}).get("bucketName"):
            found[mount["mountPath"]] = (source, mount.get("readOnly", False))
    return found


@contextmanager
def no_new_claims(lab):
    none = {"persistentvolumeclaims": "0"}
    lab.kubectl("create quota none --hard=persistentvolumeclaims=0")
    set_status(lab, "quota/none", {"hard": none, "used": none})
    try:
        yield
    finally:
        lab.kubectl("delete quota none")


def requests_to_google(lab):
    lines = Path(lab.env["LAB_DIR"], "requests.jsonl").read_text().splitlines()
    return [line for line in lines if not json.loads(line)["target"].startswith("/lab/")]


def end_workloads(lab):
    remove_all(lab)
    eventually(lambda: not lab.names("pods"))


@pytest.fixture
def cloud(demo):
    """The cluster demo, with no storage."""
    yield demo
    end_workloads(demo)
    demo.kubectl(f"delete {STORAGES},pvc,pv,storageclasses --all")
    assert demo.state()["unknownRoutes"] == []


def test_a_failed_attach_records_nothing_and_the_next_one_finishes(cloud):
    for body in ("svc.id.goog", "gcsFuseCsiDriverConfig"):
        with cloud.fault("403", method="PUT|POST", path="clusters/demo", body=body):
            cloud.xpk(BUCKET, code=1)
        assert leftovers(cloud) == []

    with no_new_claims(cloud):
        refused = cloud.xpk(BUCKET, code=1)
    assert "quota" in refused.err
    assert len(refused.calls_of("gcloud update")) == 1
    assert leftovers(cloud) == ["data-pv"]

    assert cloud.xpk(BUCKET).calls_of("gcloud update") == []
    assert leftovers(cloud) == ["data", "data-pv", "data-pvc"]


def test_a_bucket_is_granted_once_before_the_job_and_detached_only_after_asking(cloud):
    cloud.xpk(BUCKET)
    again = cloud.xpk(BUCKET)
    assert "already attached" in again.out
    assert changes_in(again) == []
    assert "storage detach data" in cloud.xpk(f"{BUCKET} --bucket other", code=1).err
    assert cloud.xpk("storage list --cluster demo").out.splitlines() == [
        "NAME  TYPE     AUTO MOUNT  MOUNT POINT  READONLY  MANIFEST",
        "----  -------  ----------  -----------  --------  --------",
        "data  gcsfuse  True        /data        False",
    ]

    first = cloud.xpk(f"{CREATE} {READY_IMAGE} --workload first")
    [grant] = [place for place, argv in enumerate(first.commands) if "add-iam-policy-binding" in argv]
    assert "create" in first.commands[-1]
    assert grant < len(first.commands) - 1
    [binding] = cloud.read("buckets")["data"]["bindings"]
    assert binding["role"] == "roles/storage.objectUser"
    assert binding["members"][0].endswith(f"/{PROJECT}.svc.id.goog/subject/ns/default/sa/xpk-sa")
    assert cloud.xpk(f"{CREATE} {READY_IMAGE} --workload second").calls_of("add-iam-policy-binding") == []

    pod = placed_pod(cloud, "--mount gs://my_corpus/text:/text:ro")
    assert mounts_of(pod) == {"/data": ("data-pvc", False), "/text": ("my_corpus", True)}
    assert pod["metadata"]["annotations"]["gke-gcsfuse/volumes"] == "true"
    assert pod["spec"]["serviceAccountName"] == "xpk-sa"
    assert cloud.read("buckets")["my_corpus"]["bindings"][0]["role"] == "roles/storage.objectViewer"

    assert pod["metadata"]["name"] in cloud.xpk("storage detach data --cluster demo", code=1).err
    assert cloud.names(STORAGES) == ["data"]
    cloud.xpk("storage detach data --cluster demo --force")
    assert cloud.get("pvc data-pvc")["metadata"]["finalizers"] == ["kubernetes.io/pvc-protection"]
    assert "still being removed" in cloud.xpk(BUCKET, code=1).err


@pytest.mark.parametrize("kind", ["parallelstore", "pd", "lustre"])
def test_a_manifest_is_attached_mounted_and_detached(cloud, kind):
    save(cloud, manifest(kind, persistentVolumeReclaimPolicy="Delete"))
    attach = f"storage attach fast --cluster demo --type {kind} --manifest volume.yaml {WRITABLE} --auto-mount false"
    if kind == "lustre":
        declined = cloud.xpk(attach, code=1)
        assert "demo-np-1 gets new nodes" in declined.err
        assert declined.calls_of("gcloud update") == []
        with cloud.fault("403", method="PUT", body="demo-np-1"):
            cloud.xpk(f"{attach} --force", code=1)
        assert leftovers(cloud) == []
        assert cloud.xpk(f"{attach} --force").calls_of("gcloud upgrade --node-pool=demo-np-1")
    cloud.xpk(attach)
    addons = {name.lower(): value for name, value in cluster_in(cloud, "demo")["addonsConfig"].items()}
    assert addons[f"{kind.replace('pd', 'gcepersistentdisk')}csidriverconfig"]["enabled"]

    assert "It has fast." in cloud.xpk(f"{CREATE} {READY_IMAGE} --workload w --storage slow", code=1).err
    pod = placed_pod(cloud, "--storage fast --mount pvc://given-claim:/again:ro")
    assert mounts_of(pod) == {"/data": ("given-claim", False), "/again": ("given-claim", True)}
    assert ("gke-parallelstore/volumes" in pod["metadata"]["annotations"]) == (kind == "parallelstore")

    end_workloads(cloud)
    cloud.kubectl("patch pv given.volume --patch", '{"spec": {"persistentVolumeReclaimPolicy": "Delete"}}')
    detached = cloud.xpk("storage detach fast --cluster demo")
    assert '"Retain"' in changes_in(detached)[0][-1]
    assert leftovers(cloud) == []


def test_filestore_is_created_mounted_and_deleted_by_its_whole_name(cloud):
    create = f"storage create fs {FILESTORE} --mount-point /fs --size 1TB --tier BASIC_HDD --mount-options hard"
    with no_new_claims(cloud):
        cloud.xpk(create, code=1)
    assert cloud.names(STORAGES) == []
    assert cloud.xpk(create).calls_of("filestore create") == []
    assert "instance fs exists" in cloud.xpk(create, code=1).err
    volume = cloud.get("pv fs-pv")["spec"]
    assert (volume["capacity"], volume["mountOptions"]) == ({"storage": "1Ti"}, ["hard"])
    assert volume["csi"]["volumeAttributes"] == {"ip": "192.0.2.2", "volume": "share"}

    cloud.xpk(f"storage create fs2 {FILESTORE} --mount-point /fs2 --size 100 --access_mode ReadOnlyMany")
    assert cloud.get("pvc fs2-pvc")["spec"]["accessModes"] == ["ReadOnlyMany"]
    cloud.xpk(f"storage attach alias {FILESTORE} --instance fs --mount-point /alias --auto-mount false")
    assert mounts_of(placed_pod(cloud)) == {"/fs": ("fs-pvc", False), "/fs2": ("fs2-pvc", False)}
    end_workloads(cloud)

    declined = cloud.xpk("storage delete fs --cluster demo", stdin="n\n")
    assert "fs in us-central1-a (1024 GiB, BASIC_HDD)" in declined.err
    assert changes_in(declined) == []
    assert cloud.xpk("storage delete fs --cluster demo -f --output json").json["detached"] == ["alias", "fs"]
    assert leftovers(cloud) == ["fs2", "fs2-pv", "fs2-pvc", "fs2-sc"]

    cloud.xpk("storage detach fs2 --cluster demo")
    assert "not attached" in cloud.xpk("storage delete fs2 --cluster demo", code=1).err
    assert list(cloud.state()["filestores"]) == [f"projects/{PROJECT}/locations/us-central1/instances/fs2"]
    cloud.xpk("storage delete fs2 --cluster demo", stdin="y\n")
    assert cloud.state()["filestores"] == {}
    assert "has no Filestore instance fs2" in cloud.xpk("storage delete fs2 --cluster demo -f", code=1).err


def test_what_upstream_attached_is_listed_mounted_and_detached(cloud):
    fields = {"type": "pd", "cluster": "demo", "auto_mount": True, "mount_point": "/old/", "readonly": True}
    fields |= {"manifest": "/home/a/manifest.yaml", "pv": "given.volume", "pvc": "given-claim"}
    record = {"apiVersion": "xpk.x-k8s.io/v1", "kind": "Storage", "metadata": {"name": "my.disk"}, "spec": fields}
    cloud.kubectl("create --filename=-", stdin=yaml.safe_dump_all([*manifest("pd"), record]))
    del fields["cluster"]
    assert cloud.xpk("storage list --cluster demo --output json").json == [{"name": "my.disk", **fields}]
    pod = placed_pod(cloud)
    assert mounts_of(pod) == {"/old": ("given-claim", True)}

    for name in cloud.names("pods"):
        cloud.kubectl(f"patch pod {name} --subresource=status --patch", json.dumps({"status": {"phase": "Succeeded"}}))
    cloud.xpk("storage detach my.disk --cluster demo")
    assert leftovers(cloud) == []
    assert "has no storage my.disk" in cloud.xpk("storage detach my.disk --cluster demo", code=1).err


def test_a_grant_that_is_not_permitted_is_a_warning_and_a_missing_bucket_an_error(cloud):
    with cloud.fault("403", method="PUT", path="/b/theirs/iam"):
        warned = cloud.xpk(f"{CREATE} {READY_IMAGE} --workload a --mount gs://theirs:/t").err
    assert "ask its owner to run: gcloud storage buckets add-iam-policy-binding gs://theirs" in warned
    assert (
        "no bucket gs://missing"
        in cloud.xpk(f"{CREATE} {READY_IMAGE} --workload b --mount gs://missing:/m", code=1).err
    )
    assert cloud.names("jobsets") == ["a"]


def test_a_dry_run_sends_nothing_and_a_preview_changes_nothing(cloud):
    cloud.xpk(f"storage create kept {FILESTORE} --mount-point /kept --size 100")
    before = leftovers(cloud)
    for line in (
        BUCKET,
        f"storage create new {FILESTORE} --mount-point /new --size 100",
        "storage detach kept --cluster demo",
        "storage delete kept --cluster demo",
        f"{CREATE} {READY_IMAGE} --workload w --mount gs://unseen:/u",
    ):
        seen = requests_to_google(cloud)
        dry = cloud.xpk(f"{line} --dry-run --output json")
        assert (dry.calls, requests_to_google(cloud)[len(seen) :]) == ([], [])
        assert dry.json["steps"]
        preview = cloud.xpk(f"{line} --preview")
        assert preview.out
        assert [argv for argv in changes_in(preview) if "--dry-run=server" not in argv] == []
    assert leftovers(cloud) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no PersistentVolume"),
        (yaml.safe_dump(manifest("pd")[0]), "has no PersistentVolumeClaim"),
        (yaml.safe_dump_all(manifest("lustre")), "Pass --type lustre"),
        (yaml.safe_dump_all(manifest("pd", capacity={"storage": "1Gi"})), "more than the volume's capacity"),
        (yaml.safe_dump_all([*manifest("pd"), "words"]), "object 3 of volume.yaml has no apiVersion"),
    ],
)
def test_a_manifest_that_cannot_work_is_refused_with_the_cause(bare, text, cause):
    (bare.folder / "volume.yaml").write_text(text)
    line = f"storage attach d --cluster demo --type pd --manifest volume.yaml {WRITABLE} --dry-run"
    assert cause in bare.xpk(line, code=2).err


def test_a_manifest_may_be_saved_in_any_usual_way(bare):
    line = f"storage attach d --cluster demo --type pd --manifest volume.yaml {WRITABLE} --dry-run --output yaml"
    save(bare, manifest("pd"))
    clean, file = bare.xpk(line).out, bare.folder / "volume.yaml"
    untidy = "\ufeff---\n# A disk\n---\n\n" + file.read_text() + "---\n"
    for text in (untidy.replace("\n", "\r\n"), json.dumps({"kind": "List", "items": manifest("pd")})):
        file.write_bytes(text.encode())
        assert list(yaml.safe_load_all(bare.xpk(line).out)) == list(yaml.safe_load_all(clean))


def test_the_cluster_must_be_named(bare):
    assert "--cluster" in bare.xpk("storage list", code=2).err
    assert "--cluster" in bare.xpk("storage delete fs --dry-run", env={"XPK_CLUSTER": "demo"}, code=2).err
