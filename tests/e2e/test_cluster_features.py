"""Ray, multi-tier checkpointing, Vertex TensorBoard and the ML diagnostics."""

import json

import pytest

from clusters import changes_in, cluster_in, submit

pytestmark = pytest.mark.records

HARDWARE = "--tpu-type v5p-16 --spot"


def test_ray_starts_once_and_is_replaced_only_after_a_question(lab):
    create = f"cluster create-ray --cluster ray {HARDWARE} --enable-gcpfilestore-csi-driver --ray-version"
    lab.xpk(f"{create} 2.46.0")
    ray = lab.get("raycluster raycluster --namespace=ray")
    workers = ray["spec"]["workerGroupSpecs"][0]
    for index, template in enumerate([ray["spec"]["headGroupSpec"]["template"], workers["template"]]):
        assert {"cpu", "memory"} <= set(template["spec"]["containers"][0]["resources"]["limits"])
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"ray-{index}"}} | template
        lab.kubectl("create -f -", stdin=json.dumps(pod))
    lab.kubectl("wait --for=condition=PodScheduled pods --all --timeout=60s")
    lab.kubectl("delete pods --all --wait=false")

    lab.kubectl("create -f -", stdin=json.dumps(ray | {"metadata": {"name": "theirs", "namespace": "ray"}}))
    assert "All its jobs stop" in lab.xpk(f"{create} 2.47.0", code=1).err
    lab.xpk(f"{create} 2.47.0 --force")
    versions = [item["spec"]["rayVersion"] for item in lab.get("rayclusters --namespace=ray")["items"]]
    assert versions == ["2.47.0", "2.46.0"]
    lab.xpk("cluster delete --cluster ray --force")


def test_checkpointing_tensorboard_and_diagnostics_are_set_up_once_and_used(lab):
    create = f"cluster create --cluster demo {HARDWARE} --gke-version 1.34"
    features = "--enable-mtc --mtc-ramdisk-size 32Gi --mtc-gcs-bucket gs://saves"
    features += " --create-vertex-tensorboard --managed-mldiagnostics"
    lab.xpk(f"{create} {features}")
    assert changes_in(lab.xpk(f"{create} {features}")) == []

    assert cluster_in(lab, "demo")["addonsConfig"]["highScaleCheckpointingConfig"]["enabled"]
    assert lab.get("checkpointconfigurations")["items"][0]["spec"]["cloudStorageBucketName"] == "saves"
    assert "sa/gke-checkpointing-multitier-node" in json.dumps(lab.read("buckets")["saves"])
    assert len(lab.read("ml")["policy"]["bindings"]) == 3
    assert "mldiagnostics-connection-operator" in lab.names("configmaps --namespace=gke-mldiagnostics")

    lab.xpk(create)
    assert lab.get("configmap demo-metadata-configmap")["data"]["tensorboard_id"] == "7000"
    flags = "--tpu-type v5p-16 --ramdisk-directory local --mtc-enabled --use-vertex-tensorboard --force"
    for _ in range(2):
        assert "tensorboards+7000+experiments+demo-train" in submit(lab, "demo", "train", flags).out
    assert lab.place("train") == "placed 2 of 2 pods\n"
    assert [board["experiments"] for board in lab.read("ml")["tensorboards"].values()] == [["demo-train"]]
    assert lab.state()["unknownRoutes"] == []


def test_the_hint_to_add_a_tensorboard_runs_as_it_is(lab):
    lab.xpk(f"cluster create --cluster plain {HARDWARE}")
    flags = "--tpu-type v5p-16 --use-vertex-tensorboard"
    refused = submit(lab, "plain", "first", flags, code=1).err
    lab.xpk(refused.partition("This makes one: xpk ")[2].splitlines()[0])
    assert "experiments+plain-first" in submit(lab, "plain", "first", flags).out
    assert lab.xpk(f"cluster create --cluster plain {HARDWARE} --preview").out == "nothing to do\n"

    lab.kubectl("patch configmap plain-metadata-configmap --patch", json.dumps({"data": {"xpk_version": "v1.0.0"}}))
    assert "~ Record that xpk v" in lab.xpk(f"cluster create --cluster plain {HARDWARE} --preview").out


def test_a_bucket_for_checkpoints_that_is_missing_or_closed_stops_it_before_anything_is_made(lab):
    create = f"cluster create --cluster none {HARDWARE} --enable-mtc --mtc-ramdisk-size 32Gi --mtc-gcs-bucket"
    assert "there is no bucket gs://missing" in lab.xpk(f"{create} missing", code=1).err
    with lab.fault("403", path="closed/iam$"):
        assert "you may not let the checkpointing agent" in lab.xpk(f"{create} closed", code=1).err
    assert cluster_in(lab, "none") is None


def test_a_recent_gke_runs_the_diagnostics_itself(lab):
    recent = "--custom-cluster-arguments=--cluster-version=1.35"
    result = lab.xpk(f"cluster create --cluster recent {HARDWARE} {recent} --managed-mldiagnostics")
    assert cluster_in(lab, "recent")["managedMachineLearningDiagnosticsConfig"] == {"enabled": True}
    assert result.calls_of("artifacts") == []
