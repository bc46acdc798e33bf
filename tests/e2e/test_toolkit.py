"""Clusters that Cluster Toolkit makes, with the stand-in of gcluster.py."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

import gcluster
from clusters import cluster_in, pools_of, submit

pytestmark = pytest.mark.records

STATE = "--cluster-state-gcs-bucket states"


@pytest.mark.parametrize("device", ["h100-mega-80gb-8", "h200-141gb-8", "b200-8"])
@pytest.mark.parametrize(
    "flags",
    [
        "--spot",
        "--reservation r --authorized-networks 203.0.113.0/24 --enable-master-global-access",
        f"--flex --gke-version 1.34.3-gke.1 {STATE}",
        "--reservation projects/other/reservations/r --enable-pd-csi-driver --enable-lustre-csi-driver"
        " --enable-parallelstore-csi-driver --enable-gcpfilestore-csi-driver",
    ],
)
def test_a_dry_run_shows_a_blueprint_that_the_modules_accept(bare, device, flags):
    line = f"cluster create --cluster demo --project my-project --zone us-central1-a --device-type {device} {flags}"
    plan = bare.xpk(f"{line} --provisioner gcluster --dry-run").out
    found = re.search(r"^cat >\S+/demo-tfalf.yaml <<'(\w+)'\n(.*?)^\1$", plan, re.M | re.S)
    gcluster.check_blueprint(yaml.safe_load(found[2]))
    assert list(bare.folder.iterdir()) == []


@pytest.fixture(scope="module")
def toolkit(lab):
    lab.install("gcluster", f'exec {sys.executable} {gcluster.__file__} "$@"')
    return lab


def runs_of_gcluster(lab):
    """Since the last look."""
    log = Path(lab.env["LAB_DIR"], "gcluster.log")
    verbs = log.read_text().split()
    log.write_text("")
    return verbs


def test_the_bucket_lets_another_machine_resize_and_destroy_the_cluster(toolkit):
    lab, create = toolkit, f"cluster create --cluster ultra --device-type h200-141gb-8 --spot {STATE}"
    lab.xpk(create)
    assert runs_of_gcluster(lab) == ["create", "deploy"]
    assert lab.get("configmap ultra-metadata-configmap")["data"]["provisioner"] == "gcluster"
    assert list(cluster_in(lab, "ultra")["maintenancePolicy"]["window"]["maintenanceExclusions"]) == ["xpk"]

    shutil.rmtree(lab.folder / "xpkclusters")
    lab.xpk(f"{create} --num-nodes 3 --force")
    assert runs_of_gcluster(lab) == ["create", "deploy"]
    assert pools_of(lab, "ultra")["a3-ultragpu-8g"]["initialNodeCount"] == 3
    submit(lab, "ultra", "train", "--device-type h200-141gb-8 --num-nodes 3")
    lab.place("train")
    assert "hold 24: train (24)" in lab.xpk(f"{create} --num-nodes 2", stdin="n\n", code=1).err
    assert runs_of_gcluster(lab) == []

    shutil.rmtree(lab.folder / "xpkclusters")
    assert "its state is not here" in lab.xpk("cluster delete --cluster ultra --force", code=1).err
    assert "train" in lab.xpk(f"cluster delete --cluster ultra {STATE}", code=1).err
    assert runs_of_gcluster(lab) == []
    lab.xpk(f"cluster delete --cluster ultra {STATE} --force")
    assert runs_of_gcluster(lab) == ["create", "destroy"]
    assert cluster_in(lab, "ultra") is None
    assert lab.read("objects") == {}
    assert lab.state()["unknownRoutes"] == []


def test_without_a_bucket_the_working_folder_has_the_state(toolkit):
    lab, create = toolkit, "cluster create --cluster mega --device-type h100-mega-80gb-8 --on-demand"
    assert "Keep that folder" in lab.xpk(f"{create} --provisioner gcluster").err
    assert json.loads(lab.xpk(f"{create} --output json").out)["changed"] is False
    assert "only it can change the cluster's pools" in lab.xpk(f"{create} --provisioner gcloud", code=1).err
    lab.xpk("cluster delete --cluster mega --force")
    assert runs_of_gcluster(lab) == ["create", "deploy", "destroy"]
    assert cluster_in(lab, "mega") is None


def test_a_cluster_without_the_toolkits_label_is_known_by_its_records(toolkit):
    lab = toolkit
    lab.xpk("cluster create --cluster old --device-type b200-8 --spot --provisioner gcluster")
    lab.run("gcloud", "container", "clusters", "update", "old", "--location=us-central1", "--update-labels=team=a")
    assert cluster_in(lab, "old")["resourceLabels"] == {"team": "a"}

    lab.xpk("cluster delete --cluster old --force")
    assert runs_of_gcluster(lab) == ["create", "deploy", "destroy"]
    assert cluster_in(lab, "old") is None


def test_only_the_blueprint_that_needs_the_reservations_maintenance_reads_it_on_the_beta_track(toolkit):
    lab, create = toolkit, "cluster create --cluster kept --provisioner gcluster --preview --output json"
    properties = {"machineType": "a3-megagpu-8g", "maintenanceInterval": "AS_NEEDED"}
    lab.reserve("mega", "a3-megagpu-8g", 2, fields={"specificReservation": {"instanceProperties": properties}})
    mega = lab.xpk(f"{create} --device-type h100-mega-80gb-8 --reservation mega")
    assert len(mega.calls_of("gcloud beta reservations describe")) == 1
    assert "host_maintenance_interval: AS_NEEDED" in mega.out

    lab.reserve("four", "a4-highgpu-8g", 2)
    assert lab.xpk(f"{create} --device-type b200-8 --reservation four").calls_of("gcloud beta") == []


def test_a_missing_bucket_stops_it_before_anything_is_made(toolkit):
    line = "cluster create --cluster none --device-type b200-8 --spot --cluster-state-gcs-bucket missing"
    assert "the bucket missing for Terraform's state does not exist" in toolkit.xpk(line, code=1).err
    assert cluster_in(toolkit, "none") is None
