"""What must not be lost, leaked or left billing, on clusters of the lab."""

import json
import os
import re

import pytest

from clusters import claims_of, cluster_in, pools_of, statuses_of, submit
from harness import ROOT, eventually

CREATE = "cluster create --cluster demo --tpu-type v5p-8 --spot"
ATTACH = "storage attach --cluster demo --readonly false --auto-mount false"


def occupy(lab, name, pool):
    fields = {"nodeSelector": {"cloud.google.com/gke-nodepool": pool}, "tolerations": [{"operator": "Exists"}]}
    lab.kubectl(f"run {name} --image=lab.invalid/i", "--overrides=" + json.dumps({"spec": fields}))
    lab.kubectl(f"wait pod/{name} --for=condition=PodScheduled --timeout=60s")


@pytest.fixture(scope="module")
def lab(start_lab):
    lab = start_lab()
    lab.xpk(f"{CREATE} --num-slices 3 --memory-limit 100Gi")
    return lab


def test_a_repeated_create_keeps_the_size_and_what_an_administrator_applied(lab):
    queue = lab.get("clusterqueue cluster-queue")
    queue["spec"]["queueingStrategy"] = "StrictFIFO"
    queue["spec"]["preemption"]["withinClusterQueue"] = "Never"
    gpus = {"name": "l4", "resources": [{"name": "nvidia.com/gpu", "nominalQuota": 8}]}
    queue["spec"]["resourceGroups"].append({"coveredResources": ["nvidia.com/gpu"], "flavors": [gpus]})
    lab.kubectl("apply --filename=-", stdin=json.dumps(queue))

    assert "needs no change: 3 slices" in lab.xpk(f"{CREATE} --force").out
    lab.xpk(f"{CREATE} --num-slices 4")
    own = queue["spec"]["resourceGroups"][0]["flavors"][0]
    own["resources"][0]["nominalQuota"] = 16
    assert lab.get("clusterqueue cluster-queue")["spec"] == queue["spec"]
    assert all(pool["maintenancePolicy"]["exclusionUntilEndOfSupport"] for pool in pools_of(lab, "demo").values())


def test_a_shrink_takes_an_idle_pool_and_asks_again_if_a_job_starts_on_it(lab):
    lab.xpk(f"{CREATE} --num-slices 4")
    occupy(lab, "early", "demo-np-3")
    with lab.spawn(lab.binary, *f"{CREATE} --num-slices 3".split()) as process:
        assert "demo-np-2 (1 VM) is deleted" in next(line for line in process.stderr if "Nothing runs on it" in line)
        occupy(lab, "late", "demo-np-2")
        errors = process.communicate("y\ny\n")[1]
    assert "changed since you were asked" in errors
    assert sorted(pools_of(lab, "demo")) == ["demo-np-0", "demo-np-2", "demo-np-3"]
    lab.kubectl("delete pods early late --force")


def test_a_pool_that_waits_for_capacity_is_cancelled_and_blocks_nothing(lab):
    lab.xpk(f"{CREATE} --num-slices 3 --force")
    with lab.fault("queued", method="POST", path="nodePools$"):
        assert "lack of capacity" in lab.xpk(f"{CREATE} --num-slices 4", code=1).err
    assert list(statuses_of(lab, "demo").values()) == ["RUNNING"] * 3

    with lab.fault("queued", method="POST", path="nodePools$"):  # As upstream leaves one.
        line = "container node-pools create demo-np-9 --cluster demo --location us-central1 --async"
        lab.run("gcloud", *line.split(), "--node-locations=us-central1-a")
    assert statuses_of(lab, "demo")["demo-np-9"] == "PROVISIONING"
    lab.xpk(f"{CREATE} --num-slices 3")
    assert "demo-np-9" not in pools_of(lab, "demo")
    assert claims_of(lab, "demo") == ({"v5p-8": "3"}, 12)


def test_what_the_cluster_contradicts_is_refused_or_told(lab):
    refusal = lab.xpk(f"{CREATE} --custom-nodepool-arguments=--disk-size=500", code=1).err
    assert "demo-np-0 was made without --disk-size=500" in refusal
    assert "demo in us-central1 already" in lab.xpk(f"{CREATE} --zone us-east5-a --preview").err
    assert "is set up for v5p-8" in lab.xpk("cluster adapt --cluster demo --tpu-type v6e-4", code=1).err


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"specificReservationRequired": False}, "consumed automatically"),
        ({"specificReservation": {"assuredCount": "1"}}, "1 are free"),
        ({"specificReservation": {"instanceProperties": {"localSsds": [{}, {}]}}}, "local-ssd=count=2"),
    ],
)
def test_a_reservation_that_no_pool_could_use_is_refused(lab, fields, complaint):
    name = f"r{len(complaint)}"
    lab.reserve(name, "a2-highgpu-8g", 4, fields=fields)
    assert (
        complaint in lab.xpk(f"cluster create --cluster r --device-type a100-40gb-8 --reservation {name}", code=1).err
    )
    assert cluster_in(lab, "r") is None


def test_two_storages_of_one_bucket_can_be_in_one_pod_as_its_own_account(lab):
    for name in ("in", "out", "out"):
        lab.xpk(f"{ATTACH} {name} --type gcsfuse --bucket both --size 1 --mount-point /{name}")
    sources = [lab.get(f"pv {name}-pv")["spec"]["csi"] for name in ("in", "out")]
    assert [source["volumeHandle"] for source in sources] == ["both", "both:out-pv"]
    assert all(source["volumeAttributes"]["hostNetworkPodKSA"] == "true" for source in sources)
    submit(lab, "demo", "two", "--tpu-type v5p-8 --storage in --storage out")
    assert "uniform" in submit(lab, "demo", "old", "--tpu-type v5p-8 --mount gs://legacy:/x", code=1).err
    assert "uniform" in lab.xpk(f"{ATTACH} legacy --type gcsfuse --size 1 --mount-point /x", code=1).err


def test_a_volume_saved_from_another_cluster_is_bound_and_keeps_its_disk(lab):
    (lab.folder / "saved.yaml").write_text("""
apiVersion: v1
kind: PersistentVolume
metadata: {name: saved, resourceVersion: "7", uid: 1c7d3f6a-1b52-4e0e-8a63-55e1d2a4b790}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Delete
  claimRef: {namespace: default, name: saved, uid: 0c7d3f6a-1b52-4e0e-8a63-55e1d2a4b790}
  csi: {driver: pd.csi.storage.gke.io, volumeHandle: projects/p/zones/z/disks/saved}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: saved, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
""")
    lab.xpk(f"{ATTACH} saved --type pd --manifest saved.yaml --mount-point /saved")
    eventually(lambda: lab.get("pvc saved")["status"]["phase"] == "Bound")
    assert lab.get("pv saved")["spec"]["persistentVolumeReclaimPolicy"] == "Retain"


def test_the_documented_rules_are_enough_for_each_command(lab):
    rows = re.findall(r"^\| (`.*`) \| ([a-z, ]+) \|", (ROOT / "docs/permissions.md").read_text(), re.MULTILINE)
    lab.kubectl("create serviceaccount user")
    for number, (resources, verbs) in enumerate(rows):
        rule = [f"--{key}={re.sub('[` ]', '', text)}" for key, text in (("resource", resources), ("verb", verbs))]
        kind = "clusterrole" if re.search("clusterqueues|storages|topologies", resources) else "role"
        lab.kubectl(f"create {kind} rule{number}", *rule)
        lab.kubectl(f"create {kind}binding rule{number} --{kind} rule{number} --serviceaccount default:user")
    config = lab.kubectl("config view --minify --flatten --output json").json
    config["users"][0]["user"] = {"token": lab.kubectl("create token user").out.strip()}
    (lab.folder / "user.json").write_text(json.dumps(config))
    (lab.folder / "job.sh").write_text("true\n")

    def run(line, *more, code=0):
        target = f"--cluster demo --context {config['current-context']}"
        return lab.xpk(f"{line} {target}", *more, code=code, env={"KUBECONFIG": str(lab.folder / "user.json")})

    created = run("workload create --workload mine --tpu-type v5p-8 --docker-image lab.invalid/i --command true")
    assert "may not list" not in created.err
    lab.place("mine")
    for verb in ("describe", "logs", "suspend", "resume"):
        run(f"workload {verb} mine")
    run("workload exec mine", "--", "true")
    run("workload wait mine --timeout 1", code=124)
    for line in ("workload list", "info", "workload delete --workload mine", "job ls"):
        run(line)
    run("workload create --workload waits --tpu-type v5p-8 --docker-image lab.invalid/i --command true")
    eventually(lambda: "waits" in run("workload list --filter-by-status QUEUED").out)
    assert "waits" in run("workload delete --filter-by-status QUEUED --force").out
    assert [check for check in run("doctor --output json").json if check["status"] == "failed"] == []
    job = run("batch job.sh --output-format json").json["name"]
    for verb in ("info", "logs", "cancel"):
        run(f"job {verb} {job}")

    config["contexts"][0]["context"]["namespace"] = "team"
    (lab.folder / "user.json").write_text(json.dumps(config))
    assert "/namespaces/team/" in run("workload delete --workload mine --dry-run").out


def test_a_pool_that_lacks_a_node_is_replaced_only_after_a_question(lab):
    lab.reserve("full", "a2-highgpu-8g", 2)
    line = "cluster create --cluster short --device-type a100-40gb-8 --reservation full"
    with lab.fault("short", method="POST", path="nodePools$"):
        lab.xpk(f"{line} --force", code=1)
    assert "because it is broken" in lab.xpk(line, code=1).err
    assert statuses_of(lab, "short") == {"short-np-0": "RUNNING_WITH_ERROR"}
    lab.xpk(f"{line} --force")
    assert statuses_of(lab, "short") == {"short-np-0": "RUNNING"}


def test_an_old_gcloud_gets_only_flags_that_it_knows(lab, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "VERSION").write_text("528.0.0\n")
    (tmp_path / "bin/gcloud").write_text(f'#!/bin/sh\nPATH="{lab.env["PATH"]}" exec gcloud "$@"\n')
    (tmp_path / "bin/gcloud").chmod(0o755)
    old = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{lab.env['PATH']}"}
    line = "cluster create --cluster old --tpu-type v6e-4 --spot --force"
    assert (
        "gcloud 530 or newer"
        in lab.xpk(f"{line} --enable-lustre-csi-driver --enable-legacy-lustre-port", env=old, code=1).err
    )
    assert cluster_in(lab, "old") is None
    [creation] = lab.xpk(line, env=old).calls_of("node-pools create")
    assert not [word for word in creation if "network-profile" in word or "exclusion" in word]
    assert len(cluster_in(lab, "old")["maintenancePolicy"]["window"]["maintenanceExclusions"]) == 1
    assert lab.xpk(f"{line} --preview", env=old).out == "nothing to do\n"


def test_auto_provisioning_keeps_the_limits_and_the_account_of_others(lab):
    line = "cluster create --cluster nap --tpu-type v5p-8 --spot"
    lab.xpk(f"{line} --force")
    theirs = "--enable-autoprovisioning --max-cpu=64 --max-memory=640 --max-accelerator=type=nvidia-l4,count=8"
    theirs += " --autoprovisioning-service-account=nodes@example.com"
    lab.run("gcloud", *f"container clusters update nap --location us-central1 {theirs}".split())
    lab.xpk(f"{line} --enable-autoprovisioning --autoprovisioning-max-chips 32")
    settings = cluster_in(lab, "nap")["autoscaling"]
    limits = {limit["resourceType"]: int(limit["maximum"]) for limit in settings["resourceLimits"]}
    assert limits == {"cpu": 64, "memory": 640, "nvidia-l4": 8, "tpu-v5p-slice": 32}
    assert settings["autoprovisioningNodePoolDefaults"]["serviceAccount"] == "nodes@example.com"
    assert lab.xpk(f"{line} --preview").out == "nothing to do\n"


def test_only_the_filestore_that_is_meant_is_deleted_even_after_its_cluster(lab):
    create = "storage create --cluster demo --type gcpfilestore --size 1TB --vol v --readonly false --auto-mount false"
    lab.xpk(f"{create} home --instance ours --mount-point /home")
    lab.xpk(f"{create} other --instance home --mount-point /other")
    assert "does not lie in" in lab.xpk("storage delete home --cluster demo --force", code=1).err
    theirs = "filestore instances create theirs --location us-central1-a --tier BASIC_HDD --network name=default"
    lab.run("gcloud", *theirs.split(), "--file-share=name=v,capacity=1TB")
    assert "someone else's" in lab.xpk("storage delete theirs --cluster demo --force", code=1).err

    lab.kubectl("create namespace ranking-system")
    lab.kubectl("create cronjob nightly --namespace=ranking-system --image=lab.invalid/i", "--schedule=0 0 1 1 *")
    question = lab.xpk("cluster delete --cluster demo", code=1).err
    assert "ranking-system/nightly (CronJob)" in question
    assert "home-pvc (claim)" in question
    assert "gcloud filestore instances delete ours" in lab.xpk("cluster delete --cluster demo --force").err
    alone = "--force --sandbox-kubeconfig"  # The lab's control plane outlives a cluster.
    assert "not marked as made for it" in lab.xpk(f"storage delete ours --cluster dmeo {alone}", code=1).err
    assert "Deleted Filestore instance ours" in lab.xpk(f"storage delete ours --cluster demo {alone}").out
