"""The local cluster, with real Kubernetes programs and no gcloud."""

import signal
import socket
import sys

import pytest

from harness import eventually
from machine import PROGRAMS, kill

CREATE = "cluster create --local --cluster demo --tpu-type v5p-128 --num-slices 2"


def test_workloads_are_rehearsed_and_give_their_nodes_back(machine):
    created = machine.xpk(f"{CREATE} --spot --zone us-east5-a --enable-pd-csi-driver")
    assert created.err.count("note:") == 1
    assert "--spot, --zone, --enable-pd-csi-driver" in created.err
    assert "needs no change" in machine.xpk(CREATE).out

    first = machine.submit("first", "--tpu-type v5p-128 --docker-image gcr.io/none/none --output json").json
    assert (first["state"], first["placed"], first["pods"]) == ("rehearsed", 16, 16)
    [held] = first["placements"][0]["node_pools"]
    refused = machine.submit("both", "--tpu-type v5p-128 --num-slices 2 --priority very-high", code=1)
    assert "placed 16 of 32 pods" in refused.out
    assert "Insufficient google.com/tpu" in refused.out
    assert f"Node pools in use: {held} (first)" in refused.out
    assert "has 32 of v5p-128" in machine.submit("huge", "--tpu-type v5p-128 --num-slices 3", code=1).err

    for where in ("--local --cluster demo", "--context xpk-local-demo"):
        listed = machine.xpk(f"workload list {where} --output json").json
        assert {item["name"]: item["state"] for item in listed} == {"first": "rehearsed", "both": "rehearsed"}
    assert machine.xpk("workload list --local --cluster demo --filter-by-status RUNNING --output json").json == []

    machine.xpk("workload delete --local --cluster demo --workload first")
    assert machine.kubectl("get pods --output=name").out == ""
    placed = machine.submit("both", "--tpu-type v5p-128 --num-slices 2 --quiet").out
    assert "placed 32 of 32 pods" in placed
    assert "on demo-np-0" in placed
    assert "on demo-np-1" in placed

    assert "both (rehearsed)" in machine.xpk("cluster delete --local --cluster demo", code=1).err
    assert (
        "Running on it: both"
        in machine.xpk("cluster create --local --cluster demo --device-type n2-standard-32-2 --force").err
    )
    assert "placed 2 of 2 pods" in machine.submit("cpus", "--device-type n2-standard-32-2").out
    machine.xpk("cluster create --local --cluster demo --tpu-type tpu7x-16 --force")
    assert "placed 2 of 2 pods" in machine.submit("two-containers", "--tpu-type tpu7x-16").out

    (machine.folder / "patch.yaml").write_text(
        "[{op: add, path: /spec/replicatedJobs/0/template/spec/template/spec/serviceAccountName, value: nobody}]"
    )
    assert (
        'serviceaccount "nobody" not found'
        in machine.submit("bad", "--tpu-type tpu7x-16 --patch patch.yaml", code=1).out
    )


def test_every_gpu_family_and_pathways_are_rehearsed(machine):
    for device in ("l4-1", "a100-40gb-2", "h100-80gb-8", "h100-mega-80gb-8", "h200-141gb-8", "b200-8", "gb200-4"):
        hardware = f"--device-type {device} --num-nodes 2"
        machine.xpk(f"cluster create --local --cluster demo {hardware} --force")
        flags = f"{hardware} --scheduler gke.io/topology-aware-auto --use-vertex-tensorboard"
        assert "placed 2 of 2 pods" in machine.submit("train", flags).out, device
        machine.xpk("workload delete --local --cluster demo --workload train")

    machine.xpk("cluster create-pathways --local --cluster demo --tpu-type v5p-16 --force")
    assert machine.submit("train", "--tpu-type v5p-16 --use-pathways").out.splitlines() == [
        "placed 3 of 3 pods",
        "  head: 1 of 1 pods on cpu-np",
        "  slice 0: 2 of 2 pods on demo-np-0",
    ]


def test_storage_is_objects_only_and_its_pods_are_placed(machine):
    machine.xpk("cluster create --local --cluster demo --tpu-type v5p-16")
    common = "--local --cluster demo --readonly false --auto-mount true --size 1024"
    machine.xpk(f"storage attach data {common} --type gcsfuse --mount-point /data")
    machine.xpk(f"storage create home {common} --type gcpfilestore --vol home --mount-point /home")
    assert "placed 2 of 2 pods" in machine.submit("train", "--tpu-type v5p-16 --mount gs://once:/once").out
    assert machine.kubectl("get pods --output=jsonpath={.items[0]..claimName}").out == "data-pvc home-pvc"

    machine.xpk("workload delete --local --cluster demo --workload train")
    machine.xpk("storage detach data --local --cluster demo")
    machine.xpk("storage delete home --local --cluster demo")
    assert machine.kubectl("get storages,pv,pvc,storageclasses --output=name").out == ""


def test_clusters_restart_whole_and_are_deleted_one_by_one(machine):
    machine.xpk(CREATE)
    machine.xpk("cluster create --local --cluster large --tpu-type v5p-128 --num-slices 16")
    assert [(item["name"], item["nodes"]) for item in machine.xpk("cluster list --local --output json").json] == [
        ("demo", 38),
        ("large", 262),
    ]
    large = "workload create --local --cluster large --workload all --tpu-type v5p-128 --num-slices 16 --command true"
    assert "placed 256 of 256 pods" in machine.xpk(large).out
    machine.submit("train", "--tpu-type v5p-128")
    assert machine.kubectl("config current-context").out == "xpk-local-demo\n"
    assert (machine.clusters / "demo").stat().st_mode & 0o077 == 0
    server = machine.kubectl("config view --minify --output=jsonpath={..server}").out
    stranger = f"--kubeconfig=/dev/null --server={server} --insecure-skip-tls-verify --token=guess"
    assert "must be logged in" in machine.kubectl(f"{stranger} get --raw=/api/v1/nodes", code=1).err

    port = int(server.rpartition(":")[2])
    kill(machine.processes()["demo/etcd"], machine.processes()["demo/kube-apiserver"])
    assert "has stopped" in machine.xpk("workload list --local --cluster demo", code=1).err
    assert machine.xpk("cluster list --local --output json").json[0]["status"] == "STOPPED"
    with socket.create_server(("127.0.0.1", port)):
        assert f"Port {port} has been taken" in machine.xpk(CREATE).err
    assert machine.kubectl("get jobsets --output=name").out == "jobset.jobset.x-k8s.io/train\n"
    assert "placed 16 of 16 pods" in machine.submit("next", "--tpu-type v5p-128").out

    others = {name: pid for name, pid in machine.processes().items() if name.startswith("large/")}
    machine.xpk("cluster delete --local --cluster demo --force")
    assert machine.processes() == others
    assert len(others) == 4
    assert [folder.name for folder in machine.clusters.iterdir()] == ["large"]
    assert "demo" not in (machine.home / ".kube/config").read_text()
    assert "no local cluster demo" in machine.xpk("cluster delete --local --cluster demo --force", code=1).err


def test_the_real_crds_judge_the_jobset(machine, records):
    machine.xpk(CREATE, "--crds", records / "crds")
    assert "placed 32 of 32 pods" in machine.submit("good", "--tpu-type v5p-128 --num-slices 2").out
    (machine.folder / "patch.yaml").write_text("spec: {ttlSecondsAfterFinished: soon}")
    assert "ttlSecondsAfterFinished" in machine.submit("bad", "--tpu-type v5p-128 --patch patch.yaml", code=1).err
    assert "needs no change" in machine.xpk(CREATE).out


@pytest.mark.parametrize("program", PROGRAMS[1:])
def test_a_program_that_dies_at_start_is_quoted_and_nothing_is_left(machine, program):
    (machine.tools / program).unlink()
    (machine.tools / program).write_text(f"#!{sys.executable}\nraise SystemExit('the disk is on fire')\n")
    (machine.tools / program).chmod(0o755)
    result = machine.xpk(CREATE, code=1)
    assert f"{program} stopped as it started" in result.err
    assert "the disk is on fire" in result.err
    assert machine.processes() == {}
    assert not (machine.clusters / "demo").exists()


def test_an_interrupt_leaves_nothing(machine):
    with machine.spawn(machine.binary, *CREATE.split()) as process:
        eventually(lambda: "demo/kube-apiserver" in machine.processes())
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert machine.processes() == {}
    assert not (machine.clusters / "demo").exists()


def test_what_cannot_start_is_refused_first(machine):
    assert "limit of 5000" in machine.xpk(f"{CREATE} --num-slices 400", code=2).err
    assert "holds no CRD" in machine.xpk(f"{CREATE} --crds home", code=2).err
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "Address already in use" in machine.xpk(f"{CREATE} --port {listener.getsockname()[1]}", code=1).err
    (machine.tools / "etcd").unlink()
    assert "not on PATH: etcd" in machine.xpk(CREATE, code=1).err
    assert [line.split()[:2] for line in machine.xpk("doctor --local", code=1).out.splitlines()[:2]] == [
        ["ok", "kubectl"],
        ["failed", "etcd"],
    ]
    assert machine.processes() == {}
    assert not (machine.clusters / "demo").exists()


def test_a_dry_run_writes_nothing(bare):
    steps = bare.xpk(f"{CREATE} --dry-run --output json").json["steps"]
    assert sum(item["kind"] == "Node" for step in steps for item in step.get("objects", [])) == 38
    bare.xpk("workload create --local --cluster demo --workload w --tpu-type v5p-128 --command true --dry-run")
    bare.xpk("cluster delete --local --cluster demo --dry-run")
    assert list(bare.home.iterdir()) == []
