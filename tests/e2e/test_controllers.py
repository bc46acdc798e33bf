"""What only the real JobSet and Kueue can show. These run when XPK_CONTROLLERS names a folder with them."""

import json
import re

import pytest
import yaml

from harness import eventually
from laptop import DEMO, FOUR_PODS, TWO_PODS, open_laptop
from machine import kill

STAY = "echo up; sleep 600"
KUEUE = "kueue.x-k8s.io"


@pytest.fixture(scope="module")
def cluster(binary, tmp_path_factory, kubernetes_path, controllers):
    with open_laptop(binary, tmp_path_factory.mktemp("managers"), kubernetes_path, sandboxes=True) as laptop:
        for file in controllers.iterdir():
            if file.name.startswith(("jobset", "kueue")):
                (laptop.tools / file.name).symlink_to(file)
        laptop.create()
        yield laptop


@pytest.fixture
def laptop(cluster):
    yield cluster
    cluster.clear()


def describe(laptop, name):
    return laptop.workload(f"describe {name} --output json").json


def await_cause(laptop, name, cause):
    eventually(lambda: describe(laptop, name)["cause"] == cause)
    return describe(laptop, name)


def await_usage(laptop, fraction):
    eventually(lambda: fraction in laptop.xpk(f"info {DEMO} --clusterqueue").out.split())


def pools_of(laptop, name):
    """For each slice, the pools that its pods are on."""
    slices = {}
    for pod in laptop.kubectl(f"get pods -l jobset.sigs.k8s.io/jobset-name={name} -o json").json["items"]:
        index = pod["metadata"]["labels"]["jobset.sigs.k8s.io/job-index"]
        slices.setdefault(index, set()).add(pod["spec"]["nodeName"].rpartition("-")[0])
    return list(slices.values())


def apply(laptop, *objects):
    laptop.kubectl("apply --filename=-", stdin="".join(map(json.dumps, objects)))


def replace_hardware(laptop, hardware):
    """Kueue freezes a flavor that places by topology, so the queue starts afresh."""
    laptop.kubectl("delete localqueues,clusterqueues,resourceflavors,topologies --all")
    laptop.create(hardware, "--force")


def test_the_tools_folder_is_enough_and_the_managers_listen_only_on_loopback(laptop):
    assert f"the real managers in {laptop.tools}" in laptop.xpk(f"cluster describe {DEMO}").out
    assert "a new cluster gets the real managers" in laptop.xpk("doctor --local").out
    running = laptop.processes()
    assert "demo/driver" not in running
    assert laptop.listeners([running["demo/jobset"], running["demo/kueue"]]) == ["0100007F"] * 2
    logs = "".join(file.read_text() for file in laptop.clusters.with_name("logs").iterdir())
    assert "tls.key" not in logs
    assert "PRIVATE KEY" not in logs
    assert "needs no change" in laptop.create().out
    assert "keeps that sort" in laptop.xpk(f"cluster create {DEMO} {FOUR_PODS} --controllers built-in", code=2).err


def test_a_job_runs_on_each_pool_and_kueue_chooses_among_those_of_one_type(laptop):
    pools = {
        "v6e-4-spot": "v6e-4 --spot",
        "n2-standard-32-1-spot": "n2-standard-32-1 --spot",
        "v5p-16-spot": "v5p-16 --spot",
    }
    for hardware in pools.values():
        laptop.xpk(f"pool add {DEMO} --device-type {hardware}")
    assert laptop.create(FOUR_PODS, "--preview").out == "nothing to do\n"
    laptop.start("own", STAY)
    laptop.await_lines("own", "up")
    assert all(name.startswith("demo-np-") for names in pools_of(laptop, "own") for name in names)
    for name, hardware in pools.items():
        laptop.start(name, STAY, f"--device-type {hardware.split()[0]}")
        laptop.await_lines(name, "up", count=1)
        assert pools_of(laptop, name)[0] - {""} == {f"{name}-np-0"}
    laptop.clear()
    for name in pools:
        laptop.xpk(f"pool remove {name} {DEMO} --force")


def test_a_team_takes_back_the_slice_that_another_has_borrowed(laptop):
    def state_of(team):
        (workload,) = laptop.workload(f"list --team {team} --output json").json or [{}]
        return workload.get("state")

    for team in "ab":
        laptop.xpk(f"team set {team} {DEMO} --quota v5p-16=8")
    laptop.start("borrower", STAY, f"{FOUR_PODS} --team a")
    eventually(lambda: laptop.log("borrower", "--all --team a").count("up") == 4)
    eventually(lambda: laptop.xpk(f"top {DEMO} --output json").json["teams"][0]["pools"][0]["borrowed"] == 8)

    laptop.start("owner", STAY, f"{TWO_PODS} --team b")
    eventually(lambda: "up" in laptop.log("owner", "--team b"))
    assert state_of("a") in ("queued", "evicted")
    assert describe(laptop, "borrower --team a")["preempted_by"] == "b/owner"
    laptop.workload("delete --workload owner --team b")
    eventually(lambda: state_of("a") == "running")
    assert describe(laptop, "borrower --team a")["restarts"] == 0
    for team in "ab":
        laptop.xpk(f"team remove {team} {DEMO} --force")
    assert laptop.create(FOUR_PODS, "--preview").out == "nothing to do\n"


def test_a_job_outlives_a_resize_and_a_preemption(laptop):
    gate = laptop.clusters / "demo/volumes/buckets/gate"
    until = "until [ -e /gate/{} ]; do sleep 0.1; done".format
    flags = f"{TWO_PODS} --mount gs://gate:/gate --num-slices"
    laptop.start("victim", f"trap '{until('stop')}; exit 143' TERM; echo up; sleep 600 & wait", f"{flags} 2 -tgps 300")
    laptop.await_lines("victim", "up")
    laptop.create(f"{TWO_PODS} --num-slices 3")
    await_usage(laptop, "16/24")

    laptop.start("urgent", f"echo up; {until('end')}", f"{flags} 3 --priority high")
    assert await_cause(laptop, "urgent", "preempting")["state"] in ("queued", "running")
    eventually(lambda: describe(laptop, "urgent")["preempting"] == ["victim"])
    victim = describe(laptop, "victim")
    assert (victim["state"], victim["preempted_by"]) == ("evicted", "urgent")
    assert "to accommodate workload urgent" in laptop.workload("list").out
    (gate / "stop").touch()
    laptop.await_lines("urgent", "up", 6)

    refusal = laptop.xpk(f"cluster create {DEMO} {FOUR_PODS}", stdin="n\n", code=1).err
    assert "The quota falls to 16 chips, and admitted workloads hold 24: urgent (24)" in refusal
    (gate / "end").touch()
    laptop.workload("wait urgent")
    laptop.await_lines("victim", "up", 8)
    assert await_cause(laptop, "victim", "running")["restarts"] == 0


def test_work_under_a_flavor_that_upstream_has_renamed_is_counted(laptop):
    laptop.create(FOUR_PODS, "--force")
    laptop.start("old", STAY, TWO_PODS)
    await_usage(laptop, "8/16")
    [flavor] = laptop.kubectl("get resourceflavors -o json").json["items"]
    apply(laptop, flavor | {"metadata": {"name": "9xv5p-16"}})
    rename = [{"op": "replace", "path": "/spec/resourceGroups/0/flavors/0/name", "value": "9xv5p-16"}]
    laptop.kubectl(f"patch clusterqueue cluster-queue --type=json --patch={json.dumps(rename, separators=',:')}")

    def reserved():
        [row] = laptop.kubectl("get clusterqueue cluster-queue -o json").json["status"]["flavorsReservation"]
        return row["name"], row["resources"][0]["total"]

    eventually(lambda: reserved() == ("9xv5p-16", "0"))
    await_usage(laptop, "8/16")
    laptop.create()
    eventually(lambda: reserved() == (flavor["metadata"]["name"], "8"))


def test_an_idle_queue_lends_its_quota(laptop):
    queue = laptop.kubectl("get clusterqueue cluster-queue -o json").json
    laptop.kubectl('patch clusterqueue cluster-queue --type=merge --patch={"spec":{"cohortName":"all"}}')
    queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0]["nominalQuota"] = 0
    head = {"apiVersion": queue["apiVersion"], "metadata": {"name": "guest"}}
    apply(
        laptop,
        head | {"kind": "ClusterQueue", "spec": queue["spec"] | {"cohortName": "all"}},
        head | {"kind": "LocalQueue", "spec": {"clusterQueue": "guest"}},
    )
    assert "borrowed" in laptop.finish("borrower", "echo borrowed", f"{TWO_PODS} --queue guest")
    laptop.clear()
    laptop.kubectl("delete localqueue/guest clusterqueue/guest")


def test_a_cpu_cluster_admits_no_more_than_fits(laptop):
    cpus = "--device-type n2-standard-4-1 --num-slices"
    replace_hardware(laptop, f"{cpus} 4")
    laptop.start("three", STAY, f"{cpus} 3")
    laptop.start("two", STAY, f"{cpus} 2")
    await_cause(laptop, "two", "quota_in_use")
    laptop.start("one", STAY, f"{cpus} 1")
    for name in ("three", "one"):
        await_cause(laptop, name, "running")


def test_parts_and_whole_slices_share_a_sub_sliced_cluster(laptop):
    replace_hardware(laptop, "--tpu-type v6e-4x4 --num-slices 2 --sub-slicing --reservation none")
    for name in ("two", "more"):
        laptop.start(name, STAY, "--tpu-type v6e-2x4 --num-slices 2")
        laptop.await_lines(name, "up", 4)
        assert [len(pools) for pools in pools_of(laptop, name)] == [1, 1]
    laptop.clear()

    for name in "abc":  # Kueue packs them, so the first two share a slice.
        laptop.start(name, STAY, "--tpu-type v6e-2x4")
        laptop.await_lines(name, "up", 2)
    assert pools_of(laptop, "a") == pools_of(laptop, "b") != pools_of(laptop, "c")
    laptop.workload("delete --workload b")
    laptop.start("whole", STAY, "--tpu-type v6e-4x4")
    assert await_cause(laptop, "whole", "topology_full")["state"] == "queued"
    laptop.workload("delete --workload c")
    laptop.await_lines("whole", "up", 4)
    assert [len(pools) for pools in pools_of(laptop, "whole")] == [1]


def test_flex_start_gpus_are_admitted_once_their_nodes_exist(laptop):
    """The test plays the autoscaler, and gives the cluster the records and queues that it would have on GKE."""
    gpus = "--device-type b200-8 --num-nodes 2"
    group = "autoscaling.x-k8s.io"
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    version["schema"] = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    names = {"kind": "ProvisioningRequest", "plural": "provisioningrequests"}
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    crd["metadata"] = {
        "name": f"provisioningrequests.{group}",
        "annotations": {"api-approved.kubernetes.io": "unapproved"},
    }
    apply(laptop, crd | {"spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]}})
    kill(laptop.processes()["demo/kueue"])  # It looks for that kind only as it starts.
    assert "Not running: kueue" in laptop.workload("list", code=1).err
    laptop.xpk(f"cluster create {DEMO} --tpu-type v6e-4x4 --sub-slicing --reservation none")
    replace_hardware(laptop, gpus)

    nodes = laptop.kubectl("get nodes -l cloud.google.com/gke-nodepool=demo-np-0 -o json").json["items"]
    laptop.kubectl("delete nodes -l cloud.google.com/gke-nodepool=demo-np-0")
    laptop.kubectl("delete clusterqueues,resourceflavors --all")
    plan = laptop.xpk(f"cluster create --cluster demo {gpus} --flex --dry-run --output yaml").out
    objects = list(yaml.safe_load_all(plan))
    apply(laptop, *(one for one in objects if KUEUE in one["apiVersion"] or "-configmap" in one["metadata"]["name"]))
    laptop.start("flex", STAY, gpus)
    [request] = eventually(lambda: laptop.kubectl("get provisioningrequests -o name").out.split())
    assert re.search(r"^flex .* 2 +<none> +<none> +queued", laptop.workload("list").out, re.MULTILINE)

    for node in nodes:
        name = node["metadata"]["name"]
        labels = node["metadata"]["labels"] | {"autoscaling.gke.io/provisioning-request": "request"}
        labels |= {f"cloud.google.com/gce-topology-{level}": f"{level}-1" for level in ("block", "subblock", "host")}
        node["spec"]["taints"].append({"key": "cloud.google.com/gke-queued", "value": "true", "effect": "NoSchedule"})
        apply(laptop, node | {"metadata": {"name": name, "labels": labels}})
    done = {"type": "Provisioned", "status": "True", "reason": "Done", "message": "done"}
    done["lastTransitionTime"] = "2026-01-01T00:00:00Z"
    status = {"status": {"conditions": [done], "provisioningClassDetails": {"ResizeRequestName": "request"}}}
    laptop.kubectl(f"patch {request} --subresource=status --type=merge --patch={json.dumps(status, separators=',:')}")
    laptop.await_lines("flex", "up", 2)


def test_a_cluster_restarts_with_its_managers_and_leaves_no_process(cluster):
    kill(*cluster.processes().values())
    assert "etcd" in cluster.workload("list", code=1).err
    cluster.xpk(f"cluster create {DEMO} {TWO_PODS} --force")
    assert "again" in cluster.finish("again", "echo again", TWO_PODS)
    cluster.xpk(f"cluster delete {DEMO} --force")
    assert cluster.processes() == {}
