"""GPU clusters and workloads of every family, through gcloud."""

import json

import pytest

from clusters import changes_in, pools_of, submit

pytestmark = pytest.mark.records

PAIRS = "gkenetworkparamsets,networks.networking.gke.io"


def networks_in(lab):
    """The names of all networks, subnets, rules and routers."""
    kinds = {"networks", "subnetworks", "firewalls", "routers"}
    return {path.split("/")[-1] for path in lab.state()["compute"] if path.split("/")[-2] in kinds}


@pytest.fixture
def project(lab):
    """The lab. Its clusters share a control plane, so what one leaves there is removed."""
    yield lab
    for kinds in ("jobsets,jobs,pods", "clusterqueues,resourceflavors", PAIRS):
        lab.kubectl(f"delete {kinds} --all --wait=false", code=None)
    assert lab.state()["unknownRoutes"] == []


@pytest.mark.parametrize(
    ("device", "capacity", "interfaces", "sidecars"),
    [
        ("a100-40gb-2", "--on-demand", 0, []),
        ("h100-mega-80gb-8", "--on-demand", 9, ["tcpxo-daemon"]),
        ("h200-141gb-8", "--spot --enable-private-endpoint", 10, []),
        ("b200-8", "--reservation booked", 10, []),
        ("gb200-4", "--reservation linked", 1, []),
    ],
)
def test_a_family_runs_a_workload_and_leaves_no_network(project, device, capacity, interfaces, sidecars):
    lab, before = project, networks_in(project)
    lab.reserve("booked", "a4-highgpu-8g", 2)
    lab.reserve("linked", "a4x-highgpu-4g", 2)
    lab.xpk(f"cluster create --cluster gpus --device-type {device} {capacity}")

    submit(lab, "gpus", "train", f"--device-type {device} --num-nodes 2")
    assert lab.place("train") == "placed 2 of 2 pods\n"
    pod = lab.get("pods")["items"][0]
    assert [container["name"] for container in pod["spec"].get("initContainers", [])] == sidecars
    wanted = json.loads(pod["metadata"]["annotations"].get("networking.gke.io/interfaces", "[]"))
    subnets = {pair["metadata"]["name"]: pair["spec"]["vpcSubnet"] for pair in lab.get("gkenetworkparamsets")["items"]}
    attached = pools_of(lab, "gpus")["gpus-np-0"].get("networkConfig", {}).get("additionalNodeNetworkConfigs", [])
    assert len(wanted) == interfaces
    assert [subnets[entry["network"]] for entry in wanted[1:]] == [entry["subnetwork"] for entry in attached]

    lab.xpk("cluster delete --cluster gpus --force")
    assert networks_in(lab) == before


def test_h100_networks_are_finished_after_a_failure_and_only_they_are_deleted(project):
    lab, create = project, "cluster create --cluster hop --device-type h100-80gb-8 --spot"
    lab.run("gcloud", "compute", "networks", "create", "hop-net-10", "--subnet-mode=custom")
    before = networks_in(lab)
    with lab.fault("403", method="POST", path="firewalls$", body="hop-internal-3"):
        assert "hop-internal-3" in lab.xpk(create, code=1).err
    assert not pools_of(lab, "hop")
    assert len(lab.xpk(create).calls_of("gcloud compute create")) == 1
    assert changes_in(lab.xpk(create)) == []

    submit(lab, "hop", "train", "--device-type h100-80gb-8 --num-nodes 2")
    assert lab.place("train") == "placed 2 of 2 pods\n"
    assert lab.names("daemonsets --namespace=kube-system").count("nccl-tcpx-installer") == 1

    assert "train" in lab.xpk("cluster delete --cluster hop", code=1).err
    with lab.fault("403", method="DELETE", path="/networks/", count=100):  # gcloud tries a batch again.
        lab.xpk("cluster delete --cluster hop --force", code=1)
    assert not lab.state()["clusters"]
    with lab.fault("403", method="GET", path="/routers$", count=100):  # Left to itself, gcloud would print none.
        assert "could not list the routers" in lab.xpk("cluster delete --cluster hop --force", code=1).err
    lab.xpk("cluster delete --cluster hop --force")
    assert networks_in(lab) == before


def test_a_pool_is_resized_and_flex_start_replaces_it_with_a_queued_one(project):
    lab, create = project, "cluster create --cluster small --device-type l4-1"
    lab.xpk(f"{create} --spot --num-nodes 1")
    assert (
        "Pass --num-nodes=1, or grow" in submit(lab, "small", "train", "--device-type l4-1 --num-nodes 3", code=1).err
    )
    assert "3 nodes of l4-1, 3 GPUs" in lab.xpk(f"{create} --spot --num-nodes 3").out
    submit(lab, "small", "train", "--device-type l4-1 --num-nodes 3")
    assert lab.place("train") == "placed 3 of 3 pods\n"

    lab.xpk("cluster adapt --cluster small --device-type l4-1")  # It counts the nodes.
    assert lab.get("configmap small-resources-configmap")["data"] == {"l4-1": "3"}
    assert "no a2-highgpu-1g nodes" in lab.xpk("cluster adapt --cluster small --device-type a100-40gb-1", code=1).err

    assert "Running on it: train" in lab.xpk(f"{create} --spot --num-nodes 2", code=1).err
    lab.xpk(f"{create} --flex --num-nodes 3 --force")
    assert pools_of(lab, "small")["small-np-0"]["queuedProvisioning"] == {"enabled": True}
    assert "dws-prov" in json.dumps(lab.get("clusterqueue cluster-queue")["spec"])
    lab.xpk("cluster delete --cluster small --force")
