"""Stopping, starting, scaling to zero and upgrading a cluster on GKE."""

import json

import pytest

from clusters import changes_in, claims_of, cluster_in, pools_of
from jobs import Job, background

CREATE = "cluster create --cluster demo --tpu-type v5p-16 --num-slices 2 --on-demand"
STOP, START, UPGRADE = (f"cluster {verb} --cluster demo" for verb in ("stop", "start", "upgrade"))
NEXT = "1.35.1-gke.1000000"


@pytest.fixture(scope="module")
def demo_cluster(lab):
    """In a region that has a price."""
    lab.env["XPK_ZONE"] = "us-east5-a"
    lab.xpk(CREATE)


def sizes(lab):
    return [pool["initialNodeCount"] for _, pool in sorted(pools_of(lab, "demo").items())]


def upgraded(lab):
    return {pool["name"] for pool in cluster_in(lab, "demo")["nodePools"] if pool["version"] == NEXT}


def cause_of(lab, name):
    return lab.xpk(f"workload describe {name} --cluster demo --output json").json["cause"]


def pool_of(lab, job):
    nodes = lab.xpk("cluster nodes --cluster demo --output json").json
    return next(node["slice"] for node in nodes if job.name in node["workloads"])


def test_a_stop_names_the_jobs_and_releases_the_chips_and_a_start_brings_them_back(demo):
    running = Job.start(demo, "running")
    declined = demo.xpk(STOP, stdin="n\n", code=1)
    assert "running" in declined.err
    assert "may not come back" in declined.err
    assert changes_in(declined) == []

    assert "may not come back" in demo.xpk(STOP, stdin="y\n").err
    assert (sizes(demo), claims_of(demo, "demo")) == ([0, 0], ({"v5p-16": "4"}, 0))
    assert (running.record["spec"]["active"], running.pods) == (True, [])
    assert changes_in(demo.xpk(STOP)) == []
    Job.submit(demo, "meanwhile")
    assert cause_of(demo, "meanwhile") == "cluster_stopped"
    described = demo.xpk("cluster describe --cluster demo --output json").json
    assert (described["stopped_pools"], described["usd_per_hour"]) == (["v5p-16"], 0)
    assert "cluster demo is stopped" in demo.xpk(f"{CREATE} --force", code=1).err  # A script does not undo it.

    assert "may not come back" in demo.xpk(START).err
    assert (sizes(demo), claims_of(demo, "demo")) == ([2, 2], ({"v5p-16": "4"}, 16))
    running.place()
    assert changes_in(demo.xpk(START)) == changes_in(demo.xpk(CREATE)) == []


def test_chips_that_do_not_come_back_are_neither_promised_nor_left_on_order(demo):
    demo.xpk(f"{STOP} --force")
    with demo.fault("stockout", path="np-1:setSize"):
        assert "has only 8 chips again" in demo.xpk(START, code=1).err
    assert (sizes(demo), claims_of(demo, "demo")[1]) == ([2, 0], 8)
    assert "Delete node pool demo-np-1" in demo.xpk(f"{CREATE} --num-slices 1 --preview").out
    demo.xpk(START)
    assert (sizes(demo), claims_of(demo, "demo")[1]) == ([2, 2], 16)


@pytest.mark.parametrize(("version", "cause"), [("1.33", "cannot go back"), ("1.99", "cannot be upgraded to 1.99")])
def test_a_version_that_cannot_be_had_is_refused(demo, version, cause):
    assert cause in demo.xpk(f"{UPGRADE} --gke-version {version}", code=1).err


def test_an_upgrade_leaves_a_busy_pool_until_it_is_idle(demo):
    job = Job.start(demo, "train")
    busy, pods, upgrade = pool_of(demo, job), job.pods, f"{UPGRADE} --gke-version 1.35"
    declined = demo.xpk(f"{upgrade} --output json", stdin="n\n", code=1)
    assert "Running on it: train" in declined.err
    assert declined.json["busy_pools"] == {busy: ["train"]}
    assert "--master" in declined.calls_of("upgrade")[0]
    assert upgraded(demo) == {"default-pool", "demo-np-0", "demo-np-1"} - {busy}
    assert changes_in(demo.xpk(f"{upgrade} --wait-for 1s --force", code=124)) == []
    assert job.pods == pods

    node = demo.names("nodes --selector=cloud.google.com/gke-nodepool=" + busy)[0]
    demo.kubectl(f"taint node {node} xpk.google.com/upgrading=true:NoSchedule")  # As a run that was killed leaves it.
    calls = [" ".join(argv) for argv in demo.xpk(f"{upgrade} --wait-for 1s", code=124).calls]
    assert ["UPGRADE_NODES" in call for call in calls if "operations list" in call or " taint " in call] == [
        True,
        False,
    ]

    with background(demo, f"{upgrade} --wait-for 8s") as waiting:
        waiting.says(f"Waiting until these are idle: {busy}")
        job.remove_pods()
        assert waiting.code() == 0
    assert busy in upgraded(demo)
    assert "xpk.google.com/upgrading" not in json.dumps(demo.get("nodes"))
    assert changes_in(demo.xpk(upgrade)) == []


def test_pools_scale_to_zero_under_a_full_quota_and_describe_says_why_nodes_do_not_come(demo):
    demo.xpk(f"{CREATE} --num-slices 3 --scale-to-zero")
    scaling = [pool["autoscaling"] for pool in pools_of(demo, "demo").values()]
    assert [(each["enabled"], each.get("minNodeCount", 0), each["maxNodeCount"]) for each in scaling] == [
        (True, 0, 2)
    ] * 3
    assert (sizes(demo), claims_of(demo, "demo")) == ([2, 2, 0], ({"v5p-16": "6"}, 24))
    assert changes_in(demo.xpk(f"{CREATE} --num-slices 3")) == []
    assert "scale-to-zero: true" in demo.xpk("cluster describe --cluster demo --print-spec").out
    assert [cluster["usd_per_hour"] for cluster in demo.xpk("cluster list --output json").json] == [67.2]

    Job.submit(demo, "wide", "--num-slices 3")
    demo.place("wide", "--admit", code=1)
    assert cause_of(demo, "wide") == "awaiting_nodes"
    pod = demo.get("pods --field-selector=status.phase=Pending")["items"][0]
    event = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": "scale-up"},
        "involvedObject": {"kind": "Pod"} | {key: pod["metadata"][key] for key in ("name", "namespace", "uid")},
        "source": {"component": "cluster-autoscaler"},
        "type": "Warning",
        "reason": "FailedScaleUp",
        "message": "Node scale up in zones us-east5-a associated with this pod failed: GCE out of resources.",
    }
    demo.kubectl("create --filename=-", stdin=json.dumps(event))
    assert cause_of(demo, "wide") == "nodes_out_of_stock"

    node = demo.names("nodes --selector=cloud.google.com/gke-nodepool=demo-np-0")[0]
    demo.kubectl("run outsider --image=lab.invalid/i --overrides", json.dumps({"spec": {"nodeName": node}}))
    assert "it runs outsider outside xpk's queues" in demo.xpk(f"{STOP} --force", code=1).err
    demo.kubectl("delete pod outsider")
    demo.xpk(f"{STOP} --force")
    assert (sizes(demo), claims_of(demo, "demo")[1]) == ([0, 0, 0], 0)
    demo.xpk(START)
    assert (sizes(demo), claims_of(demo, "demo")[1]) == ([0, 0, 0], 24)

    demo.xpk(f"{CREATE} --num-slices 3 --no-scale-to-zero")
    assert sizes(demo) == [2, 2, 2]
    assert not any(pool["autoscaling"].get("enabled") for pool in pools_of(demo, "demo").values())


def test_gpus_that_stand_are_neither_given_back_by_a_start_nor_dropped_unasked(start_lab):
    lab, create = start_lab(), "cluster create --cluster demo --device-type l4-1 --on-demand --num-nodes"
    lab.xpk(f"{create} 3")
    lab.xpk(f"{STOP} --force")
    refill = "container clusters resize demo --location=us-central1 --node-pool=demo-np-0 --num-nodes=2 -q"
    lab.run("gcloud", *refill.split())
    with lab.fault("stockout", path=":setSize"):
        failed = lab.xpk(START, code=1)
    assert (len(failed.calls_of("resize")), claims_of(lab, "demo")[1]) == (1, 2)
    assert "billed as they come" in failed.err

    lab.xpk(START)
    lab.xpk(f"{create} 3 --scale-to-zero")
    declined = lab.xpk(f"{create} 1 --no-scale-to-zero", stdin="n\n", code=1)
    assert ("may shrink to 1 VM" in declined.err, changes_in(declined)) == (True, [])
