"""Batch jobs, shells and kind clusters against a real API server, Job controller and scheduler."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
import yaml

from harness import Lab, eventually
from jobs import RECORDS, set_status
from machine import Machine

HERE = Path(__file__).parent
DEMO = "--cluster demo"


@pytest.fixture(scope="module")
def cpus(lab: Lab) -> Lab:
    """The lab, with the cluster demo of two VMs and a script."""
    (lab.folder / "job.sh").write_text("#!/bin/bash\n#SBATCH -c 2\necho hello\n")
    lab.xpk(f"cluster create {DEMO} --device-type n2-standard-32-2 --on-demand")
    return lab


@pytest.fixture
def cluster(cpus: Lab) -> Iterator[Lab]:
    yield cpus
    cpus.kubectl(f"delete jobs,pods,{RECORDS} --all --wait=false")


def running_pods(lab: Lab, job: str, count: int) -> list[dict]:
    """In the order of their indexes."""

    def look() -> list[dict]:
        pods = lab.get(f"pods --selector=job-name={job} --field-selector=status.phase=Running")["items"]
        return sorted(pods, key=lambda pod: pod["metadata"]["name"]) if len(pods) == count else []

    return eventually(look)


def end(lab: Lab, pod: dict, *codes: int) -> None:
    statuses = [
        {"name": item["name"], "image": item["image"], "ready": False, "state": {"terminated": {"exitCode": code}}}
        for item, code in zip(pod["spec"]["containers"], codes, strict=True)
    ]
    phase = "Failed" if any(codes) else "Succeeded"
    set_status(lab, f"pod/{pod['metadata']['name']}", {"phase": phase, "containerStatuses": statuses})


def test_a_job_is_placed_listed_described_and_cancelled(cluster: Lab) -> None:
    result = cluster.xpk(f"batch job.sh {DEMO} -N2 -n3 --mem 6G --priority high")
    name = re.findall(r"^Job name: (xpk-def-app-profile-slurm-\w{5})$", result.out, re.MULTILINE)[0]
    assert "6 tasks in 2 pods of 3 containers" in result.out
    assert "no quota of memory" in result.err
    assert result.calls_of("gcloud") == []
    pods = running_pods(cluster, name, 2)
    assert all("demo-np-0" in pod["spec"]["nodeName"] for pod in pods)
    assert [pod["spec"]["hostname"] for pod in pods] == [f"{name}-0", f"{name}-1"]
    companions = cluster.get(f"configmap/{name} service/{name}")["items"]
    uid = cluster.get(f"job {name}")["metadata"]["uid"]
    assert [item["metadata"]["ownerReferences"][0]["uid"] for item in companions] == [uid, uid]

    cluster.kubectl("create job stranger --image=lab.invalid/i")
    _, row = cluster.xpk(f"job ls {DEMO}").out.splitlines()
    assert re.fullmatch(rf"{name} +xpk-def-app-profile +multislice-queue +0/2 +\d+s +\d+s +running", row)
    info = yaml.safe_load(cluster.xpk(f"job info {name} {DEMO}").out)
    assert (info["Job name"], info["Script name"], info["Mounts"][0]["mountPath"]) == (name, "job.sh", "/slurm/scripts")
    assert info["Pods"] == [{"Name": pod["metadata"]["name"], "Status": "Running"} for pod in pods]
    assert "SLURM_MEM_PER_NODE=6144" in info["Entrypoint environment variables template"]

    refused = cluster.xpk(f"job cancel {name} stranger {name[-5:]} {DEMO}", code=1).err
    assert "has no batch job stranger" in refused
    assert f"Did you mean {name}?" in refused
    assert cluster.xpk(f"job cancel {name} {name} {DEMO} --output json").json == {"cancelled": [name]}
    left = cluster.names(f"jobs,configmaps,services,{RECORDS}")
    assert "stranger" in left
    assert not [other for other in left if name in other]


def test_the_server_accepts_the_usual_scripts_and_their_pods_are_placed(cluster: Lab) -> None:
    for script in sorted((HERE / "slurm").iterdir()):
        line = f"batch {DEMO} --ignore-unknown-flags --output-format json"
        if script.stem == "torchrun":
            assert f"{script}:5: --gres asks for 4 of nvidia.com/gpu" in cluster.xpk(line, script, code=1).err
        else:
            receipt = cluster.xpk(line, script).json
            running_pods(cluster, receipt["name"], receipt["pods_at_once"])


def test_a_job_that_the_server_refuses_leaves_nothing_behind(cluster: Lab) -> None:
    before = set(cluster.names("configmaps,services"))
    result = cluster.xpk(f"batch job.sh {DEMO} --gpus-per-task requests.example.com/a:1", code=1)
    assert "is invalid" in result.err
    assert set(cluster.names("jobs,configmaps,services")) <= before


def test_each_user_has_one_shell_and_stops_only_that(cluster: Lab) -> None:
    def enter(user: str, flags: str = "", **options) -> dict:
        return json.loads(cluster.xpk(f"shell {DEMO} {flags}", env={"USER": user}, **options).out.splitlines()[0])

    first = enter("ada")
    assert (first["command"], first["container"]) == (["/bin/sh"], "xpk-interactive-container")
    assert enter("ada", "-- exit 3", code=3)["pod"] == first["pod"]
    other = enter("bob")["pod"]
    assert cluster.names("pods --selector=kjobctl.x-k8s.io/mode=Interactive") == sorted([first["pod"], other])

    assert first["pod"] in cluster.xpk(f"shell {DEMO} stop", env={"USER": "ada"}).out
    assert "You have no shell" in cluster.xpk(f"shell stop {DEMO}", env={"USER": "ada"}).out
    dead = cluster.get(f"pod {other}")
    end(cluster, dead, 137)
    assert enter("bob")["pod"] == other
    assert cluster.get(f"pod {other}")["metadata"]["uid"] != dead["metadata"]["uid"]


def test_a_kind_cluster_is_made_used_and_deleted(start_lab: Callable[..., Lab]) -> None:
    lab = start_lab()
    (lab.folder / "job.sh").write_text("true\n")
    lab.install("kind", f'exec {sys.executable} {HERE / "kind_stand_in.py"} "$@"')
    assert lab.xpk("kind list --output json").json == []
    assert "lists the Kubernetes versions" in lab.xpk("kind create --k8s-version 9.9.9", code=1).err

    assert "is ready: 16 CPUs, 16384Mi" in lab.xpk("kind create --cluster mine --k8s-version v1.34.0").out
    assert (lab.home / "kind-clusters/mine").read_text() == "kindest/node:v1.34.0"
    [flavor] = lab.get("clusterqueue cluster-queue")["spec"]["resourceGroups"][0]["flavors"]
    assert {item["name"]: str(item["nominalQuota"]) for item in flavor["resources"]} == {
        "cpu": "16",
        "memory": "16384Mi",
    }
    Path(lab.env["KUBECONFIG"]).unlink()
    assert "needs no change" in lab.xpk("kind create --cluster mine").out
    assert lab.xpk("kind list").out == "mine\n"

    submitted = lab.xpk("batch job.sh --kind-cluster -c 4 --mem 8G --output-format json")
    assert submitted.err == ""
    running_pods(lab, submitted.json["name"], 1)
    assert submitted.json["name"] in lab.xpk("kind delete --cluster mine", code=1).err
    assert "Deleted" in lab.xpk("kind delete --cluster mine", stdin="y\n").out
    assert "there is no kind cluster mine" in lab.xpk("kind delete --cluster mine --force", code=1).err
    assert not [argv for argv in lab.calls() if argv[0] == "gcloud"]


def test_jobs_are_rehearsed_on_a_local_cluster(machine: Machine) -> None:
    here = f"--local {DEMO}"
    (machine.folder / "job.sh").write_text("true\n")
    machine.xpk(f"cluster create {here} --device-type l4-4 --num-nodes 3")
    first = machine.xpk(f"run job.sh {here} --array 1-20%2 -n2 --output-format json").json
    assert (first["placed"], first["pods"], first["placements"][0]["node_pools"]) == (2, 10, ["demo-np-0"])
    [container, _] = machine.kubectl(f"get job {first['name']} -o json").json["spec"]["template"]["spec"]["containers"]
    assert container["resources"] == {"limits": {"nvidia.com/gpu": "2"}}

    refused = machine.xpk(f"batch job.sh {here} -N2", code=1).out
    assert "placed 1 of 2 pods" in refused
    assert "Insufficient nvidia.com/gpu" in refused
    for command in ("workload list", "job ls"):
        assert [item["state"] for item in machine.xpk(f"{command} {here} --output json").json] == ["rehearsed"] * 2
    machine.xpk(f"job cancel {first['name']} {here}")
    assert "placed 3 of 3 pods" in machine.xpk(f"batch job.sh {here} -N3").out
