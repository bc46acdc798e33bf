"""The one `kubectl proxy` through which a command makes its requests."""

import json
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from harness import eventually
from jobs import CREATE, READY_IMAGE, Job
from machine import kill

SUBMIT = f"{CREATE} {READY_IMAGE} --workload"


@pytest.fixture
def without_a_proxy(demo, tmp_path):
    """The variables under which kubectl has none."""
    (tmp_path / "kubectl").write_text(
        f'#!/bin/sh\ncase " $* " in *" proxy "*) exit 1; esac\nexec {demo.env["LAB_DIR"]}/shims/kubectl "$@"\n'
    )
    (tmp_path / "kubectl").chmod(0o755)
    return {"PATH": f"{tmp_path}:{demo.env['PATH']}"}


def proxies_of(lab):
    """The socket of each that runs for this lab, by its process."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if socket := re.search(r"\0--unix-socket=([^\0]*)", (entry / "cmdline").read_text(errors="replace")):
                found[int(entry.name)] = Path(socket[1])
    return {pid: path for pid, path in found.items() if path.is_relative_to(lab.env["TMPDIR"])}


def test_the_usual_commands_start_one_kubectl_and_leave_none(demo):
    Job.submit(demo, "first")
    for line in (
        f"{SUBMIT} train",
        "workload describe first --cluster demo",
        "workload list --cluster demo",
        "workload delete train --cluster demo",
        "workload delete --cluster demo --filter-by-status QUEUED --force",
    ):
        assert [argv[2] for argv in demo.xpk(line).calls_of("kubectl")] == ["proxy"], line
        assert proxies_of(demo) == {}
    assert demo.names("jobsets") == []
    assert list(Path(demo.env["TMPDIR"]).glob("xpk-*/socket")) == []


def test_without_it_the_same_is_stored_and_printed(demo, without_a_proxy):
    stored = []
    for env in ({}, without_a_proxy):
        demo.xpk(f"{SUBMIT} train --env TEXT=ü\\<\\&", env=env)
        jobset = demo.kubectl("get jobset train --output=json --show-managed-fields").json
        stored.append((jobset["spec"]["replicatedJobs"], jobset["metadata"]["labels"]))
        assert "kubectl-create" in [fields["manager"] for fields in jobset["metadata"]["managedFields"]]
        demo.xpk("workload delete train --cluster demo", env=env)
    assert stored[0] == stored[1]

    Job.submit(demo, "train")
    for line in ("workload list", "workload describe train", "workload describe none", "cluster describe", "info"):
        quick, slow = (demo.xpk(f"{line} --cluster demo -o json", env=env, code=None) for env in ({}, without_a_proxy))
        assert (quick.code, quick.out) == (slow.code, slow.out), line
        assert quick.calls_of("proxy")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_it_is_private_and_ends_with_xpk(demo, ending):
    Job.submit(demo, "train")
    with demo.spawn(demo.binary, "workload", "wait", "train", "--cluster=demo") as process:
        (socket,) = eventually(lambda: proxies_of(demo)).values()
        eventually(socket.exists)
        assert socket.parent.stat().st_mode & 0o777 == 0o700
        process.send_signal(ending)
        eventually(lambda: not proxies_of(demo) and not socket.parent.exists())


def test_one_that_never_served_leaves_no_folder_when_xpk_is_killed(demo, without_a_proxy, tmp_path):
    Job.submit(demo, "train")
    variables = without_a_proxy | {"TMPDIR": str(tmp_path)}
    with demo.spawn(demo.binary, "workload", "delete", "--cluster=demo", env=variables) as process:
        assert any("train" in line for line in process.stderr)
        kill(process.pid)
    assert list(tmp_path.glob("xpk-*")) == []


def test_one_that_dies_is_replaced(demo):
    Job.submit(demo, "train")
    with demo.spawn(demo.binary, "workload", "delete", "--cluster=demo") as process:
        assert any("train" in line for line in process.stderr)
        (proxy,) = proxies_of(demo)
        kill(proxy)
        assert process.communicate("y\n", 60)[0] == "Deleted 1 workload: train.\n"


def test_a_temporary_folder_that_can_hold_no_socket_costs_only_time(demo, tmp_path):
    (deep := tmp_path / ("x" * 120)).mkdir()
    for folder in (deep, tmp_path / "missing"):
        assert demo.xpk("workload list --cluster demo -o json", env={"TMPDIR": str(folder)}).json == []
    assert list(tmp_path.rglob("*")) == [deep]


def test_a_failed_login_is_told_in_the_plugins_words(demo, tmp_path):
    config = demo.kubectl("config view --raw --output=json").json
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "/bin/sh"}
    config["users"][0]["user"] = {"exec": plugin | {"args": ["-c", "echo Touch your key >&2; exit 1"]}}
    (tmp_path / "config").write_text(json.dumps(config))
    line = f"workload list --context {config['current-context']}"
    assert "Touch your key" in demo.xpk(line, env={"KUBECONFIG": str(tmp_path / "config")}, code=1).err


def test_a_name_that_is_used_again_survives_the_deletion_of_its_old_record(demo):
    record = Job.submit(demo, "train").record
    record["metadata"] = {key: record["metadata"][key] for key in ("namespace", "ownerReferences")} | {"name": "old"}
    record["metadata"]["ownerReferences"][0]["uid"] = "an-older-one"

    # An owner that the garbage collector cannot look up keeps the record, as its delay would.
    record["metadata"]["ownerReferences"].append({"apiVersion": "a.invalid/v1", "kind": "A", "name": "a", "uid": "a"})
    demo.place("train", "--admit")
    demo.kubectl("create --filename=-", stdin=json.dumps(record))
    assert "meanwhile: train" in demo.xpk("workload delete --cluster demo --filter-by-status QUEUED --force").err
    assert demo.names("jobsets") == ["train"]
