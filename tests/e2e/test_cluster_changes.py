"""Changing, describing and deleting clusters."""

import pytest

from clusters import changes_in, claims_of, cluster_in, pools_of, statuses_of, submit
from harness import eventually

pytestmark = pytest.mark.records


def test_a_cluster_grows_shrinks_and_changes_type_and_asks_before_each_loss(lab):
    create = "cluster create --cluster life --spot --tpu-type"
    lab.xpk(f"{create} v5p-16")
    lab.run(
        "gcloud",
        "container",
        "node-pools",
        "create",
        "life-np-x",
        "--cluster=life",
        "--location=us-central1",
        "--node-locations=us-central1-a",
        "--num-nodes=1",
    )
    first = pools_of(lab, "life")["life-np-0"]["etag"]

    lab.xpk(f"{create} v5p-16 --num-slices 2")
    assert claims_of(lab, "life") == ({"v5p-16": "4"}, 16)
    assert lab.names("resourceflavors") == ["1xv5p-16"]
    submit(lab, "life", "train", "--tpu-type v5p-16 --num-slices 2")
    assert "placed 4 of 4 pods" in lab.place("train")

    shrink = f"{create} v5p-16 --num-slices 1"
    preview = lab.xpk(f"{shrink} --preview")
    assert "- Delete node pool life-np-1" in preview.out
    assert "Running on it: train." in preview.out
    unanswered, declined = (lab.xpk(shrink, stdin=answer, code=1) for answer in ("", "n\n"))
    assert "Running on it: train." in unanswered.err
    assert "admitted workloads hold 16: train (16)" in unanswered.err
    assert "--force" in unanswered.err
    assert changes_in(preview) == changes_in(unanswered) == changes_in(declined) == []

    lab.xpk(shrink, stdin="y\n")
    assert sorted(pools_of(lab, "life")) == ["life-np-0", "life-np-x"]
    assert pools_of(lab, "life")["life-np-0"]["etag"] == first
    assert claims_of(lab, "life") == ({"v5p-16": "2"}, 8)

    lab.xpk("workload delete --cluster life --workload train")
    lab.xpk(f"{create} v6e-4 --force")
    pools = pools_of(lab, "life")
    assert pools["life-np-0"]["config"]["machineType"] == "ct6e-standard-4t"
    assert "life-np-x" in pools
    assert pools["life-np-0"]["initialNodeCount"] == 1
    assert "tpuTopology" not in pools["life-np-0"].get("placementPolicy", {})
    assert claims_of(lab, "life") == ({"v6e-4": "1"}, 4)
    assert lab.xpk(f"{create} v6e-4 --preview").out == "nothing to do\n"

    submit(lab, "life", "last", "--tpu-type v6e-4")
    declined = lab.xpk("cluster delete --cluster life", stdin="no\n")
    assert "1 workload: last" in declined.err
    assert declined.out == "Nothing was deleted.\n"
    assert cluster_in(lab, "life")
    lab.xpk("workload delete --cluster life --workload last")
    lab.kubectl("run notebook --image=lab.invalid/i")
    eventually(lambda: lab.get("pod notebook")["spec"].get("nodeName"))
    assert "notebook (running)" in lab.xpk("cluster delete --cluster life", code=1).err
    lab.kubectl("delete pod notebook")
    lab.xpk("cluster delete --cluster life")  # Known to be empty, so it needs no answer.
    assert cluster_in(lab, "life") is None


def test_cpu_pools_are_resized_in_place(lab):
    lab.xpk("cluster create --cluster cpus --on-demand --device-type n2-standard-32-1")
    result = lab.xpk("cluster create --cluster cpus --on-demand --device-type n2-standard-32-2")
    assert not result.calls_of("gcloud delete")
    assert claims_of(lab, "cpus") == ({"n2-standard-32-2": "2"}, 60)
    assert "1xn2-standard-32-1" in lab.names("resourceflavors")
    submit(lab, "cpus", "count", "--device-type n2-standard-32-2")
    assert "placed 2 of 2 pods" in lab.place("count")

    lab.xpk("cluster cacheimage --cluster cpus --tpu-type v5p-8 --docker-image lab.invalid/a")
    lab.xpk("cluster cacheimage --cluster cpus --tpu-type v5p-8 --docker-image lab.invalid/b")
    assert lab.get("daemonset containerimage")["spec"]["template"]["spec"]["containers"][0]["image"] == "lab.invalid/b"
    assert (
        "CPU type"
        in lab.xpk("cluster cacheimage --cluster cpus --device-type n2-standard-32-2 --docker-image i", code=2).err
    )

    other_zone = lab.xpk(
        "cluster create --cluster cpus --on-demand --device-type n2-standard-32-2 --zone us-central1-b", code=1
    )
    assert "is in us-central1-a" in other_zone.err
    assert changes_in(other_zone) == []


def test_identity_and_drivers_are_switched_on_once_and_a_no_spares_the_nodes(lab):
    create = "cluster create --cluster disks --spot --tpu-type v5p-8"
    lab.xpk(create)
    drivers = f"{create} --enable-gcsfuse-csi-driver --enable-pd-csi-driver"
    lab.xpk(drivers, stdin="n\n")
    cluster = cluster_in(lab, "disks")
    assert cluster["workloadIdentityConfig"]["workloadPool"] == "lab-project.svc.id.goog"
    assert cluster["addonsConfig"]["gcsFuseCsiDriverConfig"]["enabled"]
    assert "workloadMetadataConfig" not in pools_of(lab, "disks")["disks-np-0"]["config"]

    everything = f"{drivers} --enable-lustre-csi-driver --enable-legacy-lustre-port"
    agreed = lab.xpk(everything, stdin="y\n")
    assert (
        len(agreed.calls_of("clusters update")) == len(agreed.calls_of("clusters upgrade --node-pool=disks-np-0")) == 1
    )
    assert pools_of(lab, "disks")["disks-np-0"]["config"]["workloadMetadataConfig"]["mode"] == "GKE_METADATA"
    assert changes_in(lab.xpk(everything)) == []
    assert "is public" in lab.xpk(f"{create} --private", code=1).err


def test_list_and_delete_match_names_and_regions_exactly(lab):
    for name, region in (("ml", "europe-west12"), ("team-ml", "europe-west1")):
        lab.run(
            "gcloud",
            "container",
            "clusters",
            "create",
            name,
            f"--location={region}",
            "--num-nodes=1",
            f"--node-locations={region}-a",
        )
    assert [item["name"] for item in lab.xpk("cluster list --zone europe-west1-b --output json").json] == ["team-ml"]
    result = lab.xpk("cluster delete --cluster ml --zone europe-west1-b --force", code=1)
    assert "There is one of that name in europe-west12" in result.err
    assert changes_in(result) == []

    with lab.fault("403", method="GET", path="clusters/team-ml$"):
        result = lab.xpk("cluster delete --cluster team-ml --zone europe-west1-b --sandbox-kubeconfig", code=1)
    assert "any workloads" in result.err
    assert "--force" in result.err
    assert changes_in(result) == []


def test_a_failed_listing_is_not_taken_for_an_absent_cluster(lab):
    with lab.fault("403", method="GET", path="clusters$"):
        result = lab.xpk("cluster create --cluster unseen --spot --tpu-type v5p-8", code=1)
    assert changes_in(result) == []


def test_describe_shows_a_pool_that_has_no_nodes(lab):
    stockout = lab.fault("stockout", method="POST", path="nodePools$", body="np-1", count=1)
    with stockout, lab.fault("403", method="DELETE", path="half-np-1"):
        result = lab.xpk(
            "cluster create --cluster half --spot --tpu-type v5p-16 --num-slices 2 --ignore-nodepool-creation-errors"
        )
    assert "warning: could not create node pool half-np-1" in result.err
    assert "could not cancel node pool half-np-1, which GKE may fill and bill later" in result.err
    assert statuses_of(lab, "half") == {"half-np-0": "RUNNING", "half-np-1": "ERROR"}
    rows = {
        row[0]: row[1:] for row in map(str.split, lab.xpk("cluster describe --cluster half").out.splitlines()) if row
    }
    assert rows["half-np-0"] == ["2", "ct5p-hightpu-4t", "2", "2", "2", "RUNNING"]
    assert rows["half-np-1"] == ["0", "ct5p-hightpu-4t", "2", "0", "0", "ERROR"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--tpu-type v5p-8", "--on-demand, --spot, --flex or --reservation"),
        ("--tpu-type v5p-8 --spot --reservation r", "contradict"),
        ("--tpu-type v5p-8 --spot --authorized-networks 10.0.0/8", "'10.0.0/8'"),
        ("--tpu-type v5p-8 --spot --zone us-central1", "is a region"),
        ("--tpu-type v5p-8 --spot --crds .", "need --local"),
        ("--tpu-type v5p-8 --spot --manifests-dir .", "has no file kueue-v0.17.1.yaml"),
    ],
)
def test_a_bad_request_starts_no_program(lab, flags, complaint):
    result = lab.xpk(f"cluster create --cluster bad {flags}", code=2)
    assert complaint in result.err
    assert result.calls == []
