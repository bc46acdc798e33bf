"""`cluster create` goes from zone to zone, and leaves nothing in those that it gives up."""

import pytest

from clusters import changes_in, claims_of, cluster_in, submit

CREATE = "cluster create --tpu-type v5p-16 --num-slices 2 --on-demand --cluster"


def everything(lab, name):
    """The region of each cluster of that name, and the zone and status of each of its slices."""
    return {
        cluster["location"]: sorted(
            (pool["locations"][0], pool["status"]) for pool in cluster["nodePools"] if pool["name"] != "default-pool"
        )
        for cluster in lab.state()["clusters"].values()
        if cluster["name"] == name
    }


def no_pools(lab, kind, body):
    return lab.fault(kind, method="POST", path="nodePools$", body=body, count=100)


def test_after_two_stock_outs_the_cluster_stands_in_the_third_zone_and_is_found_there(lab):
    create = f"{CREATE} demo --fallback-zones us-central1-b,us-east5-a"
    with no_pools(lab, "stockout", "(?s)(?=.*np-1).*us-central1-a"), no_pools(lab, "queued", "us-central1-b"):
        made = lab.xpk(f"{create} --output json").json
    assert [(attempt["zone"], attempt["outcome"]) for attempt in made["attempts"]] == [
        ("us-central1-a", "out of stock"),
        ("us-central1-b", "out of stock"),
        ("us-east5-a", "made"),
    ]
    assert (made["zone"], made["usd_per_hour"]) == ("us-east5-a", 67.2)
    assert everything(lab, "demo") == {"us-east5": [("us-east5-a", "RUNNING")] * 2}
    assert claims_of(lab, "demo") == ({"v5p-16": "4"}, 16)

    again = lab.xpk(create)
    assert changes_in(again) == []
    assert "It is in us-east5-a" in again.out
    assert changes_in(lab.xpk(f"{CREATE} demo")) == []

    (lab.home / ".kube/config").unlink()  # As on a colleague's machine, which also names us-central1-a.
    submit(lab, "demo", "train", "--tpu-type v5p-16 --num-slices 2")
    assert "placed 4 of 4 pods" in lab.place("train")
    assert lab.xpk("cluster describe --cluster demo --output json").json["usd_per_hour"] == 67.2
    assert [cluster["name"] for cluster in lab.xpk("cluster list --output json").json] == ["demo"]
    lab.xpk("cluster delete --cluster demo --force")
    assert everything(lab, "demo") == {}
    lab.kubectl("delete jobsets,workloads,jobs,pods --all")  # The lab's clusters share a control plane.


def test_with_no_capacity_anywhere_it_says_what_was_tried_and_leaves_nothing(lab):
    with no_pools(lab, "quota", "us-central1"), no_pools(lab, "stockout", "us-east5"):
        failed = lab.xpk(f"{CREATE} nowhere --fallback-zones us-central1-b,us-east5-a", code=1)
    table = failed.err[failed.err.index("error: no zone has 2 slices") :].splitlines()
    assert [line.split(maxsplit=3) for line in table[1:5]] == [
        ["ZONE", "CAPACITY", "TRIES", "OUTCOME"],
        ["us-central1-a", "on-demand", "1", "no quota"],
        ["us-central1-b", "on-demand", "0", "skipped: no quota in the region"],
        ["us-east5-a", "on-demand", "1", "out of stock"],
    ]
    assert everything(lab, "nowhere") == {}


def test_a_control_plane_that_was_there_before_stays(lab):
    lab.xpk(f"{CREATE} old --num-slices 0")
    with no_pools(lab, "stockout", ""):
        failed = lab.xpk(f"{CREATE} old --fallback-zones us-east5-a", code=1)
    assert "skipped: the cluster is in us-central1" in failed.err
    assert everything(lab, "old") == {"us-central1": []}

    with no_pools(lab, "stockout", '^(?!.*"spot": true)'):
        assert "with spot capacity" in lab.xpk(f"{CREATE} old --fallback-capacity spot").out
    assert everything(lab, "old") == {"us-central1": [("us-central1-a", "RUNNING")] * 2}


def test_slices_that_stood_before_are_never_given_up(lab):
    lab.xpk(f"{CREATE} grown --num-slices 1")
    with no_pools(lab, "stockout", "us-central1-a"):
        failed = lab.xpk(f"{CREATE} grown --fallback-zones us-central1-b", code=1)
    assert "so it stays there" in failed.err
    assert everything(lab, "grown") == {"us-central1": [("us-central1-a", "RUNNING")]}


def test_slices_that_stand_are_not_given_up_for_want_of_the_pathways_pool(lab):
    with no_pools(lab, "quota", "cpu-np"):
        lab.xpk(f"{CREATE.replace('create', 'create-pathways')} paths --fallback-zones us-east5-a", code=1)
    assert everything(lab, "paths") == {"us-central1": [("us-central1-a", "RUNNING")] * 2}
    assert "xpk-failover" not in cluster_in(lab, "paths")["resourceLabels"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--reservation r --fallback-zones us-east5-b", "--fallback-zones contradicts --reservation"),
        ("--reservation r --fallback-capacity spot", "--fallback-capacity contradicts --reservation"),
        ("--spot --fallback-zones us-east5", "cannot hold 'us-east5'"),
        ("--spot --fallback-capacity cheap", "cannot hold 'cheap'"),
        ("--spot --retry-for soon", "--retry-for"),
        ("--spot --retry-for 1h --ignore-nodepool-creation-errors", "contradicts --ignore-nodepool-creation-errors"),
    ],
)
def test_a_fallback_that_makes_no_sense_is_refused(bare, flags, cause):
    assert cause in bare.xpk(f"cluster create --cluster demo --tpu-type v5p-16 --dry-run {flags}", code=2).err
