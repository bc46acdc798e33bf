"""Real JAX on a local cluster, under bubblewrap and as plain processes."""

import re
import shlex

import pytest

from harness import eventually
from laptop import FOUR_PODS, TRAIN, TRAINED, TWO_PODS, open_laptop


def train_but(line):
    """train.py, with a line that each process runs once it has met its peers."""
    return TRAIN.replace("rows = ", f"import os, sys, time\nme = jax.process_index()\n{line}\nrows = ", 1)


@pytest.fixture(scope="module", params=["sandboxes", "plain"])
def cluster(request, binary, tmp_path_factory, kubernetes_path, jax):
    sandboxes = request.param == "sandboxes"
    with open_laptop(binary, tmp_path_factory.mktemp("jax"), kubernetes_path, sandboxes=sandboxes, jax=jax) as laptop:
        assert laptop.create().err.count("Pods are plain processes") == (0 if sandboxes else 1)
        yield laptop


@pytest.fixture
def laptop(cluster):
    yield cluster
    cluster.clear()


def test_an_unchanged_script_trains_on_two_slices_and_listens_only_on_loopback(laptop):
    proxy = "--env http_proxy=http://127.0.0.1:1 --env JAX_PLATFORMS=tpu"
    ending = "print('slices', [d.slice_index for d in jax.devices()[::4]]); import time; time.sleep(600)"
    laptop.write("stay.py", f"{TRAIN}\n{ending}")
    laptop.start("train", "python3 stay.py", f"{FOUR_PODS} -tgps 1 {proxy}")
    laptop.await_lines("train", "slices [0, 0, 1, 1]")
    assert TRAINED in laptop.log("train", "")
    assert "process 3 of 4, 16 devices\nfinal loss 0.0846" in laptop.log("train", "--slice 1 --worker 1")

    listeners = laptop.listeners()
    assert len(listeners) >= 5  # The coordinator, and Gloo in each process.
    assert [address for address in listeners if not re.fullmatch(r"(0{16}FFFF0000)?\w{6}7F", address)] == []


@pytest.mark.parametrize(("process", "flags"), [(3, "--slice 1 --worker 1"), (0, "--slice 0 --worker 0")])
def test_an_exception_in_one_worker_fails_the_workload_and_describe_leads_to_it(laptop, process, flags):
    laptop.write("bad.py", train_but(f"if me == {process}: raise ValueError('no such layer')"))
    # Neither JAX's own time limits nor this grace period would end it within the wait.
    laptop.start("bad", "python3 bad.py", f"{FOUR_PODS} -tgps 600 --max-restarts 1 --wait --timeout 80", code=125)

    description = laptop.workload("describe bad").out
    assert "Restarts:        0 of 1" in description
    [command] = re.findall(r"^ +xpk (workload logs .*)", description, re.MULTILINE)
    assert flags in command
    assert re.search(r"Traceback.*ValueError: no such layer", laptop.xpk(command).out, re.DOTALL)
    eventually(lambda: not laptop.pod_processes())


@pytest.mark.parametrize("ending", ["raise SystemExit(7)", "try: sys.exit(7)\n  finally: jax.distributed.shutdown()"])
def test_a_worker_that_fails_cleans_up_first_and_keeps_its_code_whatever_the_python_path(laptop, ending):
    saving = "__import__('atexit').register(lambda: (time.sleep(3), print('saved')))"
    laptop.write("bad.py", train_but(f"if me == 1:\n  {saving}\n  {ending}\ntime.sleep(600)"))
    laptop.start("bad", "PYTHONPATH=. python3 bad.py", f"{TWO_PODS} -tgps 600 --wait --timeout 80", code=125)
    assert re.search(r"saved.*EXIT_CODE=7\n", laptop.log("bad", "--worker 1"), re.DOTALL)


def test_exit_42_restarts_every_pod_once(laptop):
    laptop.write("again.py", train_but("if me == 2 and sys.argv[1] == '0': sys.exit(42)"))
    command = "n=$(cat /data/$HOSTNAME || echo 0); echo $((n + 1)) >/data/$HOSTNAME; python3 again.py $n"
    printed = laptop.finish("again", command, f"{FOUR_PODS} --max-restarts 1 --mount gs://runs:/data")

    assert printed.count("XPK Start") == 2
    assert TRAINED in printed
    assert laptop.workload("describe again --output json").json["restarts"] == 1
    assert "EXIT_CODE=42" in laptop.log("again", "--slice 1 --worker 0")
    assert [file.read_text() for file in (laptop.clusters / "demo/volumes/buckets/runs").iterdir()] == ["2\n"] * 4


def test_an_exit_that_the_script_catches_ends_nothing(laptop):
    laptop.write("caught.py", train_but("try: sys.exit(3)\nexcept SystemExit as exit: time.sleep(exit.code)"))
    assert TRAINED in laptop.finish("caught", "python3 caught.py")


def test_a_gpu_script_finds_its_peers_by_the_variables_that_it_has_on_gke(binary, tmp_path, kubernetes_path, jax):
    arguments = "f\"{e['JAX_COORDINATOR_ADDRESS']}:{e['JAX_COORDINATOR_PORT']}\", int(e['NNODES']), int(e['NODE_RANK'])"
    with open_laptop(binary, tmp_path, kubernetes_path, sandboxes=True, jax=jax) as laptop:
        laptop.write(
            "gpu.py", "from os import environ as e\n" + TRAIN.replace("initialize(", f"initialize({arguments}")
        )
        printed = laptop.xpk("try --device-type h100-mega-80gb-8 --num-nodes 2 --", *shlex.split("python3 gpu.py")).out
        assert "process 0 of 2, 16 devices\nfinal loss 0.0846" in printed
