"""Memory and list prices, which need no cloud."""

import pytest

PLACE = "--project my-project --zone us-east5-a"
TWO_SLICES = f"cluster create {PLACE} --cluster demo --tpu-type v5p-128 --num-slices 2 --dry-run"


@pytest.mark.parametrize(
    ("name", "memory", "price"),
    [("v5p-128", 6080, 268.8), ("v6e-256", 8192, 691.2), ("h100-80gb-8", 640, 88.49), ("gb200-4", 744, None)],
)
def test_a_slice_has_its_memory_and_its_price(bare, name, memory, price):
    device = bare.xpk(f"devices show {name} --output json").json
    assert (device["memory_gib"], device["usd_per_hour"]) == (memory, price)
    assert (device["price_estimate"] is None) == (price is None)


def test_a_price_is_that_of_the_users_region_if_there_is_one(bare):
    shown = bare.xpk("devices show v6e-16", env={"XPK_ZONE": "europe-west4-a"}).out
    assert "an estimated $47.52 an hour (europe-west4, 2026-10-04)" in shown
    assert "an estimated $43.20 an hour (us-east5, 2026-10-04)" in bare.xpk("devices show v6e-16").out


def test_no_price_is_ever_zero(bare):
    prices = {device["usd_per_hour"] for device in bare.xpk("devices list --output json").json}
    assert None in prices
    assert min(prices - {None}) > 0
    assert "unknown" in bare.xpk("devices list --family gb200").out


@pytest.mark.parametrize("size", ["1.2TiB", "1.2 tib", "1.2Ti", "1229", "1319GB"])
def test_slices_are_chosen_by_memory_and_price(bare, size):
    found = bare.xpk("devices list --family v5p --max-price $134.40 --output json --min-memory", size).json
    assert {device["device_type"] for device in found} == {"v5p-32", "v5p-64"}


@pytest.mark.parametrize("flag", ["--min-memory=lots", "--min-memory=-1", "--max-price=1k", "--max-price=NaN"])
def test_a_bad_limit_is_refused(bare, flag):
    assert flag.replace("=", " cannot be '") in bare.xpk(f"devices list {flag}", code=2).err


def test_a_terminal_gets_the_usual_sizes_and_a_pipe_all(bare):
    usual, piped = bare.on_a_terminal(80, "devices list"), bare.xpk("devices list").out.splitlines()
    names = [line.split()[0] for line in usual]
    assert ("v5p-128" in names, "v5p-4x4x4" in names) == (True, False)
    assert len(usual) < 120 < len(piped) == len(bare.on_a_terminal(80, "devices list --all"))
    assert max(map(len, usual)) <= 80


def test_a_dry_run_states_the_cost(bare):
    assert "$537.60 an hour" in bare.xpk(f"{TWO_SLICES} --on-demand").out.splitlines()[-1]
    plan = bare.xpk(f"{TWO_SLICES} --on-demand --output json").json
    assert (plan["usd_per_hour"], plan["price_estimate"]["region"]) == (537.6, "us-east5")
    assert "at most $537.60" in bare.xpk(f"{TWO_SLICES} --on-demand --scale-to-zero").out


@pytest.mark.parametrize(("capacity", "reason"), [("--spot", "no Spot price"), ("--reservation r", "its own price")])
def test_a_cost_that_is_unknown_says_why(bare, capacity, reason):
    assert reason in bare.xpk(f"{TWO_SLICES} {capacity}").out.splitlines()[-1]
    assert bare.xpk(f"{TWO_SLICES} {capacity} --output json").json["usd_per_hour"] is None


@pytest.mark.parametrize(
    ("argument", "price"),
    [("--node-locations=us-central1-a,us-central1-b", 16), ("--spot", 4.8), ("--machine-type=g2-standard-96", None)],
)
def test_the_cost_follows_custom_arguments(bare, argument, price):
    create = "cluster create --cluster demo --zone us-central1-a --device-type l4-4 --on-demand --dry-run --output json"
    assert bare.xpk(f"{create} --custom-nodepool-arguments={argument}").json["usd_per_hour"] == price
