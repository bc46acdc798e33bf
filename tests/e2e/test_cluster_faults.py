"""After any failure, the same command finishes the cluster, and the records never claim too much."""

import signal

import pytest

from clusters import claims_of, cluster_in, statuses_of, submit
from harness import eventually


@pytest.mark.parametrize(("fault", "next_step"), [("stockout", "another zone"), ("quota", "Ask for more quota")])
def test_a_pool_without_capacity_is_named_and_replaced_by_the_next_run(lab, fault, next_step):
    create = f"cluster create --cluster {fault} --tpu-type v5p-16 --num-slices 2 --spot"
    with lab.fault(fault, method="POST", path="nodePools$", body="np-1", count=1):
        failed = lab.xpk(create, code=1)
    assert f"could not create node pool {fault}-np-1" in failed.err
    assert next_step in failed.err
    assert statuses_of(lab, fault) == {f"{fault}-np-0": "RUNNING"}
    assert claims_of(lab, fault) == ({"v5p-16": "2"}, 8)

    lab.xpk(create)
    assert statuses_of(lab, fault) == {f"{fault}-np-0": "RUNNING", f"{fault}-np-1": "RUNNING"}
    assert claims_of(lab, fault) == ({"v5p-16": "4"}, 16)
    submit(lab, fault, fault, "--tpu-type v5p-16 --num-slices 2")
    assert "placed 4 of 4 pods" in lab.place(fault)


def test_a_cluster_that_never_came_up_is_made_again(lab):
    create = "cluster create --cluster dud --tpu-type v5p-8 --spot"
    with lab.fault("stockout", method="POST", path="clusters$", count=1):
        lab.xpk(create, code=1)
    assert cluster_in(lab, "dud")["status"] == "ERROR"
    lab.xpk(create)
    assert statuses_of(lab, "dud") == {"dud-np-0": "RUNNING"}


def test_refusals_that_pass_are_waited_out(lab):
    with (
        lab.fault("503", method="POST", path="clusters$", count=1),
        lab.fault("incompatible", method="POST", path="nodePools$", body="np-0", count=2),
        lab.fault("429", method="POST", path="nodePools$", body="np-1", count=6),
    ):
        result = lab.xpk("cluster create --cluster busy --tpu-type v5p-8 --num-slices 2 --spot")
    assert "retry in" in result.err
    assert statuses_of(lab, "busy") == {"busy-np-0": "RUNNING", "busy-np-1": "RUNNING"}


def test_a_replacement_that_fails_leaves_no_claim_to_the_old_pools(lab):
    lab.xpk("cluster create --cluster swap --tpu-type v5p-8 --spot")
    with lab.fault("403", method="DELETE"):
        lab.xpk(
            "cluster create --cluster swap --tpu-type v5p-8 --num-slices 0 --force --ignore-nodepool-creation-errors",
            code=1,
        )
    with lab.fault("403", method="POST", path="nodePools$"):
        lab.xpk("cluster create --cluster swap --tpu-type v5p-8 --on-demand --force", code=1)
    assert statuses_of(lab, "swap") == {}
    assert claims_of(lab, "swap") == ({"v5p-8": "0"}, 0)


@pytest.fixture(scope="module")
def slow_lab(start_lab):
    return start_lab("--pool-seconds=12", "--cluster-seconds=4")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_is_finished_by_the_next(slow_lab, stop):
    lab, name = slow_lab, stop.name.lower()
    create = f"cluster create --cluster {name} --tpu-type v5p-16 --num-slices 2 --spot"
    with lab.spawn(lab.binary, *create.split()) as process:
        eventually(lambda: cluster_in(lab, name) and statuses_of(lab, name))
        process.send_signal(stop)
        err = process.communicate()[1]
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "go on in the cloud" in err
        assert "Create node pool" in err
    assert f"{name}-resources-configmap" not in lab.names("configmaps")

    lab.xpk(create)
    assert statuses_of(lab, name) == {f"{name}-np-0": "RUNNING", f"{name}-np-1": "RUNNING"}
    assert claims_of(lab, name) == ({"v5p-16": "4"}, 16)


def test_many_pools_share_their_polls_and_few_gclouds_run_at_once(slow_lab):
    result = slow_lab.xpk("cluster create --cluster wide --tpu-type v5p-8 --num-slices 16 --spot")
    polls = len(result.calls_of("operations list"))
    assert 1 <= polls <= 8
    assert len(result.calls_of("gcloud")) - polls <= 16 + 5
    assert all("--async" in argv for argv in result.calls_of("node-pools create"))
    assert set(statuses_of(slow_lab, "wide").values()) == {"RUNNING"}
