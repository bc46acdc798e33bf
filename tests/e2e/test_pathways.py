"""Pathways clusters and workloads."""

import json

import pytest

from clusters import changes_in, pools_of
from harness import eventually
from jobs import READY_IMAGE, Job, remove_all

pytestmark = pytest.mark.records

HARDWARE = "--cluster demo --tpu-type v5p-16 --num-slices 2"
SUBMIT = f"workload create-pathways {HARDWARE} --workload train"


@pytest.fixture(scope="module")
def pathways_cluster(lab, demo_cluster):
    assert "with create-pathways" in lab.xpk(f"{SUBMIT} --headless", code=1).err
    create = f"cluster create-pathways {HARDWARE} --spot"
    assert "233 GiB" in lab.xpk(f"{create} --pathways-gce-machine-type n2-standard-32", code=1).err
    lab.xpk(create)


@pytest.fixture
def pathways(lab, pathways_cluster):
    yield lab
    remove_all(lab)


def test_the_pool_outlasts_a_plain_create(pathways):
    assert changes_in(pathways.xpk(f"cluster create {HARDWARE} --spot")) == []
    assert sorted(pools_of(pathways, "demo")) == ["cpu-np", "demo-np-0", "demo-np-1"]
    assert "cpu-user" in pathways.names("resourceflavors")


def test_a_workload_is_placed_followed_and_deleted(pathways):
    lab, job = pathways, Job(pathways, "train")
    lab.xpk(f"{SUBMIT} {READY_IMAGE} --command true --elastic-slices 1 --colocated-python-sidecar-image side:1")
    eventually(lambda: "status" in job.record)
    job.place()
    head, *workers = job.pods
    assert len(workers) == 4

    lab.print_in(head, "step 1")
    lab.print_in(workers[2], "joined", container="pathways-worker")
    assert lab.xpk("workload logs --cluster demo train").out == "step 1\n"
    assert lab.xpk("workload logs --cluster demo train --slice 1").out == "joined\n"
    assert "running" in lab.xpk("workload describe --cluster demo train").out
    (row,) = lab.xpk("workload list --cluster demo").out.splitlines()[1:]
    assert row.split()[2:5] == ["medium", "4", "4"]

    job.end()
    lab.xpk("workload wait --cluster demo train")
    lab.xpk("workload delete --cluster demo --workload train")
    assert lab.names("jobsets") == []


def test_a_headless_workload_says_how_to_reach_it(pathways):
    assert "xpk workload port-forward train 29000" in pathways.xpk(f"{SUBMIT} --headless").out
    assert pathways.place("train") == "placed 5 of 5 pods\n"


def test_a_long_name_is_refused_before_any_program_runs(pathways):
    result = pathways.xpk(f"workload create --use-pathways {HARDWARE} --workload {'a' * 23} --command true", code=2)
    assert "22 characters" in result.err
    assert result.calls == []


def test_delete_takes_the_pathways_job_that_owns_a_jobset(pathways):
    lab, api = pathways, "pathways-job.pathways.domain"
    schema = {"openAPIV3Schema": {"type": "object"}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema}
    names = {"kind": "PathwaysJob", "plural": "pathwaysjobs"}
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    crd["metadata"] = {"name": f"pathwaysjobs.{api}"}
    crd["spec"] = {"group": api, "names": names, "scope": "Namespaced", "versions": [version]}
    lab.kubectl("create -f -", stdin=json.dumps(crd))
    lab.kubectl(f"wait --for=condition=Established crd/pathwaysjobs.{api}")
    kind = {"apiVersion": f"{api}/v1", "kind": "PathwaysJob"}
    for name in ("train", "bare", "other", "picked"):
        lab.kubectl("create -f -", stdin=json.dumps(kind | {"metadata": {"name": name}}))
    for name in ("train", "picked"):
        lab.xpk(f"{SUBMIT} --headless --workload {name}")
        owner = kind | {"name": name, "uid": lab.get(f"pathwaysjob {name}")["metadata"]["uid"]}
        lab.kubectl(f"patch jobset {name} --type=merge --patch", json.dumps({"metadata": {"ownerReferences": [owner]}}))

    lab.xpk("workload delete --cluster demo --workload train")
    lab.xpk("workload delete --cluster demo --workload bare")
    lab.xpk("workload delete --cluster demo --filter-by-job picked --force")
    assert (lab.names("pathwaysjobs"), lab.names("jobsets")) == (["other"], [])
