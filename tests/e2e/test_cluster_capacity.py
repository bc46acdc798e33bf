"""Reservations, flex-start, auto-provisioning, slicing and private clusters."""

from contextlib import contextmanager

import pytest

from clusters import V5P, address_service, changes_in, claims_of, cluster_in, pools_of, submit

pytestmark = pytest.mark.records

DENSE = {"deploymentType": "DENSE"}


def reservations_of(lab, name):
    return [pool["config"]["reservationAffinity"]["values"][0] for _, pool in sorted(pools_of(lab, name).items())]


def pod_template(lab, name):
    return lab.get(f"jobset {name}")["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]


@contextmanager
def slicing(lab):
    """The clusters of a lab share their queues, so a Topology must not be left behind."""
    try:
        yield
    finally:
        lab.kubectl("delete topologies,clusterqueues,resourceflavors --all")


def test_reservations_are_checked_before_anything_is_made_and_only_for_missing_pools(lab):
    lab.reserve("own", V5P, 3)
    lab.reserve("lent", V5P, 2, kind="aggregate", project="lender")
    lab.reserve("other", "ct6e-standard-4t", 9)
    create = "cluster create --cluster reserved --tpu-type v5p-16 --reservation"
    both = "own,projects/lender/reservations/lent"

    refused = lab.xpk(f"{create} absent,other", code=1)
    assert "absent does not exist" in refused.err
    assert "is for ct6e-standard-4t" in refused.err
    too_small = lab.xpk(f"{create} {both} --num-slices 3", code=1)
    assert "room for 2 of the 3 slices" in too_small.err
    assert changes_in(refused) == changes_in(too_small) == []

    lab.xpk(f"{create} {both} --num-slices 2")
    assert reservations_of(lab, "reserved") == both.split(",")
    again = lab.xpk(f"{create} {both} --num-slices 2")  # Both are full by now.
    assert changes_in(again) == []
    assert len(again.calls_of("gcloud")) == 1

    # The pools that go make room for those that come.
    lab.xpk("cluster create --cluster reserved --tpu-type v5p-8 --num-slices 3 --reservation own --force")
    assert reservations_of(lab, "reserved") == ["own"] * 3


def test_super_slicing_puts_each_cube_in_a_healthy_sub_block(lab):
    blocks = {"b": {"s0": {"count": 16, "health": "DEGRADED"}, "s1": {"count": 16}, "s2": {"count": 16}}}
    lab.reserve("cubes", "tpu7x-standard-4t", 48, blocks=blocks, fields=DENSE)
    create = "cluster create --cluster super --tpu-type tpu7x-4x4x4 --reservation cubes"
    with slicing(lab):
        result = lab.xpk(f"{create} --super-slicing --num-cubes 2")
        assert "slice controller" in result.err
        assert "default pool" in result.err
        assert reservations_of(lab, "super") == [f"cubes/reservationBlocks/b/reservationSubBlocks/s{n}" for n in (1, 2)]
        assert changes_in(lab.xpk(f"{create} --super-slicing --num-cubes 2")) == []

        submit(lab, "super", "joined", "--tpu-type tpu7x-4x4x8")
        pod = pod_template(lab, "joined")
        del pod["metadata"]["annotations"]["xpk.google.com/owner"]
        assert pod["metadata"]["annotations"] == {"cloud.google.com/gke-tpu-slice-topology": "4x4x8"}
        assert pod["spec"]["nodeSelector"] == {"cloud.google.com/gke-tpu-accelerator": "tpu7x"}

        dropped = lab.xpk(f"{create} --num-slices 2 --force", code=1)
        assert "was set up with --super-slicing" in dropped.err
        assert changes_in(dropped) == []


def test_sub_slicing_needs_a_dense_reservation_and_lets_a_job_take_a_part(lab):
    lab.reserve("loose", "ct6e-standard-4t", 4)
    lab.reserve("tight", "ct6e-standard-4t", 4, fields=DENSE)
    create = "cluster create --cluster sub --tpu-type v6e-4x4 --sub-slicing --reservation"
    assert "is not dense" in lab.xpk(f"{create} loose", code=1).err
    with slicing(lab):
        lab.xpk(f"{create} tight")
        submit(lab, "sub", "part", "--tpu-type v6e-2x4")
        annotations = pod_template(lab, "part")["metadata"]["annotations"]
        assert annotations["kueue.x-k8s.io/podset-slice-required-topology"] == "cloud.google.com/gke-tpu-slice-2x4-id"


def test_autoprovisioning_admits_any_shape_up_to_its_limit(lab):
    create = "cluster create --cluster auto --tpu-type v6e-16 --spot --cpu-limit 99999"
    lab.xpk(create)
    flags = "--enable-autoprovisioning --autoprovisioning-max-chips 64"
    lab.xpk(f"{create} {flags}")
    limits = cluster_in(lab, "auto")["autoscaling"]["resourceLimits"]
    assert {limit["resourceType"]: int(limit["maximum"]) for limit in limits}["tpu-v6e-slice"] == 64
    assert pools_of(lab, "auto")["auto-np-0"]["autoscaling"]["autoprovisioned"]
    assert claims_of(lab, "auto") == (
        {"tpu-v6e-slice": "AUTOPROVISION", "minimum_chips": "0", "maximum_chips": "64"},
        64,
    )
    assert lab.get("resourceflavor 1xv6e-16")["spec"]["nodeLabels"] == {
        "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice"
    }
    again = lab.xpk(f"{create} {flags}")
    assert changes_in(again) == []
    assert "--cpu-limit is lowered to 2880" in again.err

    submit(lab, "auto", "wide", "--tpu-type v6e-64")
    assert pod_template(lab, "wide")["spec"]["nodeSelector"]["cloud.google.com/gke-spot"] == "true"
    assert "at most 64" in submit(lab, "auto", "wider", "--tpu-type v6e-256", code=1).err


def test_a_private_flex_cluster_with_custom_arguments(lab):
    create = (
        "cluster create --cluster closed --tpu-type v6e-16 --flex --host-maintenance-interval PERIODIC"
        " --custom-cluster-arguments='--labels team=$TEAM' --custom-nodepool-arguments=--node-labels=team=ml"
    )
    lab.env["TEAM"] = "ml"

    def networks():
        return [
            block["cidrBlock"] for block in cluster_in(lab, "closed")["masterAuthorizedNetworksConfig"]["cidrBlocks"]
        ]

    with address_service("<html>") as env:
        assert changes_in(lab.xpk(f"{create} --private", env=env, code=1)) == []
    with address_service("198.51.100.7\n") as env:
        lab.xpk(f"{create} --authorized-networks 192.0.2.0/24", env=env)
        assert networks() == ["192.0.2.0/24", "198.51.100.7/32"]
        assert changes_in(lab.xpk(create, env=env)) == []
    with address_service("203.0.113.1") as env:
        lab.xpk(f"{create} --enable-master-global-access", env=env)
        assert networks() == ["192.0.2.0/24", "198.51.100.7/32", "203.0.113.1/32"]
        assert changes_in(lab.xpk(f"{create} --enable-master-global-access", env=env)) == []

    assert cluster_in(lab, "closed")["resourceLabels"] == {"gke_product_type": "xpk", "team": "ml"}
    pool = pools_of(lab, "closed")["closed-np-0"]
    assert pool["config"]["labels"] == {"cloud.google.com/gke-networking-dra-driver": "true", "team": "ml"}
    assert pool["config"]["flexStart"]
    assert pool["autoscaling"]["maxNodeCount"] == 4
    assert claims_of(lab, "closed") == ({"v6e-16": "4"}, 16)
