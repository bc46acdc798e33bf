"""Where hardware can be had and what it costs, as the lab's Google tells it."""

from pathlib import Path

import pytest

from clusters import V5P, changes_in

SELLERS = {V5P: ["us-east5-a", "us-east5-b", "europe-west4-b"]}
CAPACITY = "capacity v5p-128 --num-slices 2"
CREATE = "cluster create --cluster demo --zone us-east5-a --on-demand"


@pytest.fixture
def market(lab):
    with lab.supply(
        sellers=SELLERS,
        quotas={"TPU-V5P": {"us-east5": 128, "europe-west4": 0}, "PREEMPTIBLE-TPU-V5P": {"europe-west4": 64}},
        odds={"SPOT": {"us-east5-a": 0.1, "us-east5-b": 0.9}, "FLEX_START": {"us-east5-a": 0.3, "us-east5-b": 0.3}},
        spotPrices={"us-east5": 4.5},
    ):
        yield lab


def rows_of(result):
    return {(row["zone"], row["capacity"]): row for row in result.json}


def test_the_offers_are_ranked_and_the_last_line_takes_the_best(market):
    rows = rows_of(market.xpk(f"{CAPACITY} --output json"))
    assert [(*key, row["usd_per_hour"]) for key, row in rows.items()][:4] == [
        ("us-east5-b", "spot", 144),
        ("us-east5-a", "on-demand", 537.6),
        ("us-east5-b", "on-demand", 537.6),
        ("us-east5-a", "spot", 144),
    ]
    assert rows["us-east5-b", "spot"]["obtainability"] == 0.9
    assert {key: rows["europe-west4-b", "spot"][key] for key in ("quota", "ruled_out", "usd_per_hour")} == {
        "quota": 64,
        "ruled_out": True,
        "usd_per_hour": None,
    }
    assert rows["us-central1-a", "spot"]["sold"] is False

    table = market.xpk(CAPACITY)
    assert (table.err, changes_in(table), market.state()["unknownRoutes"]) == ("", [], [])
    command = table.out.splitlines()[-1].removeprefix("xpk ")
    assert {"--zone=us-east5-b", "--spot", "--num-slices=2"} <= set(command.split())
    assert "--node-locations=us-east5-b" in market.xpk(f"{command} --dry-run").out


def test_a_reservation_with_room_comes_first(market):
    market.reserve("roomy", "ct6e-standard-4t", 8, zone="us-east5-b", kind="aggregate", inUse=2)
    market.reserve("full", "ct6e-standard-4t", 4, zone="us-east5-a", inUse=2)
    rows = market.xpk("capacity v6e-16 --output json").json
    reserved = [(row["reservation"], row["free_chips"], row["ruled_out"]) for row in rows if row["reservation"]]
    assert reserved == [("roomy", 24, False), ("full", 8, True)]
    assert rows[0]["command"].endswith("--reservation=roomy")


def test_the_quota_of_older_hardware_shows_what_is_in_use(lab):
    with lab.supply(quotas={"NVIDIA_L4_GPUS": {"us-central1": 16}}, usage={"NVIDIA_L4_GPUS": {"us-central1": 12}}):
        row = rows_of(lab.xpk("capacity l4-4 --output json"))["us-central1-a", "on-demand"]
    assert (row["quota"], row["quota_in_use"], row["ruled_out"]) == (16, 12, True)


@pytest.mark.parametrize(
    ("path", "column", "role"),
    [("quotaInfos", "quota", "roles/cloudquotas.viewer"), ("advice", "obtainability", "roles/compute.viewer")],
)
def test_a_forbidden_read_leaves_its_column_unknown_and_names_the_role(market, path, column, role):
    with market.fault("403", path=path, count=100):
        result = market.xpk(f"{CAPACITY} --output json")
    assert {row[column] for row in result.json} == {None}
    assert role in result.err
    assert rows_of(result)["us-east5-a", "on-demand"]["usd_per_hour"] == 537.6


def test_the_access_token_is_shown_and_stored_nowhere(market):
    result = market.xpk(f"{CAPACITY} --verbose")
    logs = "".join(path.read_text() for path in (market.home / ".local/state/xpk").rglob("*.log"))
    assert "advice/capacity" in result.err
    assert "advice/capacity" in logs
    assert Path(market.env["LAB_DIR"], "access-token").read_text() not in result.out + result.err + logs


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--zone us-east5-c", "zone us-east5-c does not sell v5p-16"),
        ("--fallback-zones us-east5-b,us-central1-a", "zone us-central1-a does not sell v5p-16"),
        ("--fallback-zones us-east5-z", "has no zone us-east5-z"),
    ],
)
def test_a_zone_without_the_hardware_is_refused_before_anything_is_made(market, flags, cause):
    result = market.xpk(f"{CREATE} --tpu-type v5p-16 {flags}", code=1)
    assert cause in result.err
    assert "sold in europe-west4-b, us-east5-a, us-east5-b" in result.err
    assert changes_in(result) == []


def test_a_look_up_that_fails_does_not_block_a_create(market):
    with market.fault("403", path="quotaInfos|machineTypes", count=100):
        result = market.xpk(f"{CREATE} --tpu-type v5p-16 --preview")
    assert "could not read the project's quota of v5p" in result.err
    assert "demo-np-0" in result.out


def test_the_cost_is_stated_wherever_it_is_decided(market):
    where = "--cluster demo --zone us-east5-a"
    with market.supply(quotas={"TPU-V5P": {"us-east5": 64}}):
        made = market.xpk(f"{CREATE} --tpu-type v5p-128 --num-slices 2")
    assert "This takes 128 chips, and the limit is 64" in made.err
    assert "Estimate for the chips: $537.60 an hour" in made.out

    shrink = market.xpk(f"{CREATE} --tpu-type v5p-128 --num-slices 1 --preview --output json").json
    assert (shrink["usd_per_hour"], shrink["usd_per_hour_change"]) == (268.8, -268.8)
    added = market.xpk(f"pool add {where} --tpu-type v6e-16 --on-demand --output json").json
    assert (added["usd_per_hour"], added["usd_per_hour_change"]) == (43.2, 43.2)
    assert "That saves an estimated $43.20 an hour" in market.xpk(f"pool remove v6e-16 {where} --preview").out
    assert [row["usd_per_hour"] for row in market.xpk("cluster list --zone us-east5-a --output json").json] == [580.8]
    assert "$580.80 an hour" in market.xpk(f"cluster describe {where}").out
