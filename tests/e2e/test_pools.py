"""Several kinds of hardware in one cluster on GKE, and the whole of it as a spec."""

import pytest
import yaml

from clusters import changes_in, pools_of, submit
from harness import eventually

CREATE = "cluster create --cluster demo --tpu-type v5p-16 --num-slices 2 --spot"
V6E = "pool add --cluster demo --tpu-type v6e-16 --on-demand"


@pytest.fixture(scope="module")
def mixed(lab):
    lab.xpk(CREATE)
    lab.xpk(V6E)
    lab.xpk("pool add --cluster demo --device-type n2-standard-32-1 --spot --zone us-central1-b")
    return lab


def pool_list(lab):
    return {pool["name"]: pool["chips"] for pool in lab.xpk("pool list --cluster demo --output json").json}


def test_a_job_lands_on_the_pool_of_its_type_and_a_repeated_create_has_nothing_to_do(mixed):
    kinds = ("v5p-16", "v6e-16", "n2-standard-32-1")
    for kind in kinds:
        submit(mixed, "demo", kind, f"--device-type {kind}")
        mixed.place(kind)
    nodes = mixed.xpk("cluster nodes --cluster demo --output json").json
    places = {(name, node["pool"]) for node in nodes for name in node["workloads"]}
    assert places == set(zip(kinds, ("v5p-16", "v6e-16-on-demand", "n2-standard-32-1-spot"), strict=True))
    assert changes_in(mixed.xpk(CREATE)) == changes_in(mixed.xpk(V6E)) == []
    assert pool_list(mixed) == {"v5p-16": 16, "v6e-16-on-demand": 16, "n2-standard-32-1-spot": 32}
    # Upstream, and our last release, read only this.
    assert mixed.get("configmap demo-resources-configmap")["data"] == {"v5p-16": "4"}
    assert "add a pool of v4-8" in submit(mixed, "demo", "other", "--tpu-type v4-8", code=1).err


def test_broken_nodes_are_named_with_their_slice_and_their_work(mixed):
    nodes = mixed.xpk("cluster nodes --cluster demo --output json").json
    busy = next(node for node in nodes if node["workloads"] == ["v6e-16"])
    mixed.kubectl(f"cordon {busy['name']}")
    rows = mixed.xpk("cluster nodes --cluster demo --unhealthy").out.splitlines()
    assert [row.split() for row in rows[1:]] == [[busy["name"], "Cordoned", "v6e-16-on-demand-np-0", "v6e-16"]]
    described = mixed.xpk("cluster describe --cluster demo --output json").json["node_pools"]
    assert [pool["name"] for pool in described if pool["ready_nodes"] < pool["nodes"]] == ["v6e-16-on-demand-np-0"]
    findings = {item["name"]: item for item in mixed.xpk("doctor --cluster demo --output json", code=1).json}
    assert findings["nodes"]["status"] == "failed"
    assert busy["name"] in mixed.xpk(findings["nodes"]["remedy"].removeprefix("xpk ")).out
    mixed.kubectl(f"uncordon {busy['name']}")


def test_a_spec_that_is_written_out_has_nothing_to_do_until_the_cluster_drifts(mixed):
    mixed.xpk("team set vision --cluster demo --quota v5p-16=8 --member group:vision@example.com --max-time 1d")
    text = mixed.xpk("cluster describe --cluster demo --print-spec").out
    (mixed.folder / "demo.yaml").write_text(text)
    assert {"device-type": "n2-standard-32-1", "num-slices": 1, "spot": True, "zone": "us-central1-b"} in (
        yaml.safe_load(text)["pools"]
    )
    assert mixed.xpk("cluster create --file demo.yaml --preview").out == "nothing to do\n"

    mixed.xpk("team set vision --cluster demo --quota v6e-16=16 --member user:guest@example.com")
    mixed.xpk("team set extra --cluster demo")
    drift = mixed.xpk("cluster create --file demo.yaml --preview")
    assert "Team extra is not in the spec" in drift.out
    assert "members of vision" in drift.out
    assert changes_in(drift) == []
    mixed.xpk("cluster create --file demo.yaml --force")
    assert mixed.xpk("cluster describe --cluster demo --print-spec").out == text


def test_a_spec_is_checked_whole_and_asked_about_once(mixed):
    spec = yaml.safe_load((mixed.folder / "demo.yaml").read_text())
    spec["num-slices"] = 1
    spec["pools"] = [pool for pool in spec["pools"] if "tpu-type" in pool]
    spec["teams"]["vision"]["quota"] = {"v5p-16": 16}
    refused = mixed.xpk("cluster create --file -", stdin=yaml.safe_dump(spec), code=1)
    assert "the teams would have 16 chips of v5p-16, and the cluster has 8" in refused.err
    assert changes_in(refused) == []

    spec["teams"]["vision"]["quota"] = {"v6e-16": 16}
    (mixed.folder / "less.yaml").write_text(yaml.safe_dump(spec))
    done = mixed.xpk("cluster create --file less.yaml", stdin="y\n")
    assert done.err.count("[y/N]") == 1
    assert sorted(name.partition("-np-")[0] for name in pools_of(mixed, "demo")) == ["demo", "v6e-16-on-demand"]
    assert pool_list(mixed) == {"v5p-16": 8, "v6e-16-on-demand": 16}


def test_removing_a_pool_lists_its_work_and_asks(mixed):
    remove = "pool remove v6e-16 --cluster demo"
    assert "the teams have 16 chips of v6e-16-on-demand" in mixed.xpk(remove, code=1).err
    mixed.xpk("team remove vision --cluster demo")
    declined = mixed.xpk(remove, stdin="n\n")
    assert "Running on it: v6e-16." in declined.err
    assert changes_in(declined) == []
    mixed.xpk(remove, stdin="y\n")
    assert pool_list(mixed) == {"v5p-16": 8}
    eventually(lambda: mixed.names("resourceflavors") == ["2xv5p-16"])
    assert "has no pool v6e-16" in mixed.xpk(remove, code=1).err
    assert "the hardware that cluster demo was made with" in mixed.xpk("pool remove v5p-16 --cluster demo", code=1).err


def test_a_pool_that_meets_a_stock_out_has_only_the_slices_that_came(mixed):
    with mixed.fault("stockout", method="POST", path="nodePools$", body="np-1"):
        failed = mixed.xpk(f"{V6E} --num-slices 2", code=1)
    assert "Pool v6e-16-on-demand can be used with 1 slice" in failed.err
    assert pool_list(mixed)["v6e-16-on-demand"] == 16
    assert "v6e-16-on-demand-np-1" not in pools_of(mixed, "demo")
    assert "no cluster absent" in mixed.xpk(V6E.replace("demo", "absent"), code=1).err
