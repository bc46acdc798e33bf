"""The life of a local cluster whose pods run: its daemons, and its images."""

import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
from contextlib import suppress
from pathlib import Path

import pytest

from harness import eventually, require
from laptop import DEMO, FOUR_PODS, ONE_POD, open_laptop
from machine import kill
from registry import serving_registry

UID = "jobset.sigs.k8s.io/jobset-uid"
STAY = "trap '' TERM; (setsid sleep 601 &); echo up; sleep 600"


@pytest.fixture
def laptop(request, binary, tmp_path, kubernetes_path):
    sandboxes = getattr(request, "param", "sandboxes") == "sandboxes"
    with open_laptop(binary, tmp_path, kubernetes_path, sandboxes=sandboxes) as laptop:
        yield laptop


both_ways = pytest.mark.parametrize("laptop", ["sandboxes", "plain"], indirect=True)


def supervisors_of(laptop):
    start = f"xpk\0__agent\0{laptop.clusters}/demo\0supervise".encode()
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [int(entry.name)] * (entry / "cmdline").read_bytes().startswith(start)
    return found


@both_ways
def test_pods_die_with_the_agent_and_a_repeated_create_fails_them(laptop):
    laptop.create()
    laptop.start("lost", STAY, "--tpu-type v5p-16")
    laptop.start("restarts", STAY, "--tpu-type v5p-16 --max-restarts 1")
    laptop.await_lines("lost", "up", 2)
    laptop.await_lines("restarts", "up", 2)
    before = laptop.processes()

    kill(before.pop("demo/node"))
    eventually(lambda: not laptop.pod_processes())
    for where in (DEMO, "--context xpk-local-demo"):
        assert "Not running: agent" in laptop.xpk(f"workload list {where}", code=1).err

    assert laptop.xpk(f"cluster create {DEMO} {FOUR_PODS} --output json").json["runs_pods"]
    assert before.items() < laptop.processes().items()
    description = laptop.workload("describe lost --output json").json
    assert description["pods"] == {"failed": 2, "wanted": 2}
    assert description["state"] == "failed"
    assert "node agent stopped" in description["first_failure"]["disruption"]
    laptop.await_lines("restarts", "up", 4)

    laptop.xpk(f"cluster delete {DEMO} --force")
    assert laptop.processes() == laptop.pod_processes() == {}
    assert not (laptop.clusters / "demo").exists()


@pytest.mark.parametrize("laptop", ["plain"], indirect=True)
def test_nothing_outlives_a_killed_supervisor_or_survives_a_reboot(laptop):
    laptop.create(ONE_POD)
    laptop.start("one", STAY, ONE_POD)
    laptop.await_lines("one", "up", 1)
    kill(*supervisors_of(laptop))
    laptop.workload("wait one", code=125)
    assert laptop.pod_processes() == {}

    laptop.start("two", STAY, ONE_POD)
    laptop.await_lines("two", "up", 1)
    kill(*supervisors_of(laptop), *laptop.processes().values())
    laptop.xpk(f"cluster create {DEMO} {ONE_POD}")
    assert laptop.pod_processes() == {}
    assert laptop.workload("describe two --output json").json["pods"] == {"failed": 1, "wanted": 1}
    laptop.workload("wait two", code=125)
    assert "up" in laptop.log("two")


@pytest.mark.parametrize("laptop", ["plain"], indirect=True)
def test_a_delete_by_filter_takes_a_workload_that_has_no_record_yet(laptop):
    laptop.create(ONE_POD)
    os.kill(laptop.processes()["demo/driver"], signal.SIGSTOP)
    laptop.start("new", STAY, ONE_POD)
    assert laptop.states() == {}
    assert laptop.workload("delete --filter-by-status RUNNING --force -o json").json == {"deleted": []}
    assert laptop.workload("delete --filter-by-status QUEUED --force -o json").json == {"deleted": ["new"]}
    assert laptop.kubectl("get jobsets --output=name").out == ""


def test_a_cluster_runs_only_what_was_submitted_after_it_was_told_to(laptop):
    create = f"cluster create {DEMO} {FOUR_PODS}"
    laptop.xpk(create)
    assert "placed 4 of 4" in laptop.start("old", "touch /data/ran", f"{FOUR_PODS} --mount gs://bucket:/data").out
    assert "holds rehearsals, which --run would start: old" in laptop.xpk(f"{create} --run", code=1).err
    assert json.loads((laptop.clusters / "demo/cluster.json").read_text())["format"] == 1
    assert "demo/node" not in laptop.processes()

    laptop.workload("delete --workload old")
    assert "Start the node agent" in laptop.xpk(f"{create} --run --preview").out
    assert "demo/node" not in laptop.processes()
    laptop.xpk(f"{create} --run")
    assert "needs no change" in laptop.xpk(create).out
    assert "Pods run on this machine" in laptop.xpk(f"cluster describe {DEMO}").out
    assert "built-in driver" in laptop.xpk(f"doctor {DEMO}").out

    laptop.start("new", "echo up; sleep 600")
    laptop.await_lines("new", "up")
    laptop.xpk(f"cluster create {DEMO} {ONE_POD} --force")
    laptop.workload("wait new", code=125)
    assert "node was deleted" in laptop.workload("describe new").out
    laptop.clear()
    laptop.finish("saves", "touch /data/checkpoint", f"{ONE_POD} --mount gs://bucket:/data")
    laptop.clear()
    assert "files of its buckets and claims" in laptop.xpk(f"cluster delete {DEMO}", code=1).err
    assert [file.name for file in (laptop.clusters / "demo/volumes/buckets/bucket").iterdir()] == ["checkpoint"]
    assert "--run needs --local" in laptop.xpk(f"cluster create --cluster demo {ONE_POD} --spot --run", code=2).err


def conditions_of(item):
    """Less what differs from one run to the next. The names of flavors and Jobs are those of the recording."""
    conditions = item.get("status", {}).get("conditions", [])  # A new object has none yet.
    return {c["type"]: (c["status"], c["reason"], c["message"], sorted(c)) for c in conditions}


def test_the_driver_writes_what_the_real_controllers_wrote_and_the_real_crds_take_it(laptop, records):
    def assert_as_recorded(state, name):
        def of(items):
            return next(item for item in items if re.fullmatch(f"(jobset-)?{name}(-.{{5}})?", item["metadata"]["name"]))

        for kind in ("jobsets", "workloads"):
            recorded = of(json.loads((records / f"controllers/recorded/{state}/{kind}.json").read_text())["items"])

            def own(kind=kind):
                return of(laptop.kubectl(f"get {kind} --output=json").json["items"])

            with suppress(AssertionError):
                eventually(lambda own=own, recorded=recorded: conditions_of(own()) == conditions_of(recorded), 30)
            assert conditions_of(own()) == conditions_of(recorded), (state, kind)
            assert own()["status"].keys() == recorded["status"].keys(), (state, kind)

    laptop.create(FOUR_PODS, "--crds", records / "crds")
    laptop.start("a", "sleep 600")
    laptop.start("b", "sleep 600", "--tpu-type v5p-16")
    assert_as_recorded("admitted", "a")
    assert_as_recorded("queued-behind", "b")
    [recorded, _] = json.loads((records / "controllers/recorded/admitted/jobs.json").read_text())["items"]
    own = laptop.kubectl("get job a-slice-job-0 --output=json").json
    for marks in ("labels", "annotations"):
        assert own["metadata"][marks] | {UID: ""} == recorded["metadata"][marks] | {UID: ""}
    laptop.clear()

    laptop.start("s", "sleep 600", "--tpu-type v5p-16")
    laptop.workload("suspend s")
    assert_as_recorded("suspended", "s")
    laptop.write("limit.yaml", 'metadata: {labels: {kueue.x-k8s.io/max-exec-time-seconds: "1"}}')
    laptop.start("m", "sleep 600", "--tpu-type v5p-16 --patch limit.yaml")
    assert_as_recorded("time-limit", "m")
    laptop.start("f", "[ $MEGASCALE_SLICE_ID = 0 ] && sleep 600")
    assert_as_recorded("failed", "f")
    laptop.start("hi", "true")
    assert_as_recorded("succeeded", "hi")
    for daemon in ("agent", "driver"):
        assert re.fullmatch(r"\S+ ready\n", (laptop.clusters / f"demo/{daemon}.log").read_text())


def write_layer(path, programs):
    """A root that has only these programs of this machine, and the libraries that they load."""
    files = {shutil.which(name): f"bin/{name}" for name in programs}
    libraries = subprocess.run(["ldd", *files], capture_output=True, text=True, check=True).stdout
    files |= {library: library[1:] for library in re.findall(r"(/\S+) \(0x", libraries)}
    with tarfile.open(path, "w", dereference=True) as layer:
        for source, name in files.items():
            layer.add(source, name)
        layer.add(Path(__file__), "srv/marker")


def test_with_use_image_the_images_files_are_the_root(laptop, tmp_path):
    require("crane", "docker-registry", "ldd")
    laptop.link("crane")
    laptop.create(ONE_POD)
    write_layer(tmp_path / "layer.tar", ["bash", "date", "sleep", "ls"])
    with serving_registry(laptop, tmp_path) as port:
        image = f"127.0.0.1:{port}/tiny:1"
        laptop.run("crane", "append", "--oci-empty-base", f"--new_layer={tmp_path}/layer.tar", f"--new_tag={image}")
        laptop.run("crane", "mutate", image, "--env=FROM_IMAGE=yes", "--workdir=/srv")
        command = "echo $FROM_IMAGE $PWD $(ls) $EUID; echo >$HOME/x; cat train.py"
        first = laptop.start("built", command, f"{ONE_POD} --base-docker-image {image} --use-image --follow", code=125)
        assert "yes /app train.py 0\n" in first.out
        assert "cat: command not found" in first.out
        assert "Fetch" in first.err

        second = laptop.start("ready", "echo $PWD $(ls)", f"{ONE_POD} --docker-image {image} --use-image --follow")
        assert "/srv marker\n" in second.out
        assert "Fetch" not in second.err
        digest = laptop.run("crane", "digest", image).out.strip()
        missing = laptop.start("none", "true", f"{ONE_POD} --docker-image {image}2 --use-image", code=1)
        assert "MANIFEST_UNKNOWN" in missing.err

    laptop.write("job.sh", "#!/bin/bash\necho $FROM_IMAGE\n")
    assert "yes\n" in laptop.xpk(f"run job.sh {DEMO} --docker-image {image}@{digest} --use-image").out
    assert "none" not in laptop.states()
    assert "run the programs on your PATH" in laptop.start("own", "true", f"{ONE_POD} --docker-image {image}").err


@pytest.mark.parametrize("laptop", ["plain"], indirect=True)
def test_a_bubblewrap_that_the_kernel_forbids_is_named_once_and_images_are_refused(laptop):
    laptop.install("bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
    notes = laptop.create(ONE_POD).err
    assert notes.count("note:") == 1
    assert "No permissions to create new namespace" in notes
    assert "note:" not in laptop.start("fine", "true", f"{ONE_POD} --wait").err
    assert "needs bubblewrap" in laptop.start("image", "true", f"{ONE_POD} --use-image", code=1).err
