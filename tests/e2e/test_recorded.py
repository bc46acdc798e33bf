"""Replays what the real JobSet and Kueue wrote, and holds xpk's account of it against what was really so."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

# The state, the cause that `describe` gives, the VMs that run or ran and are done, the queue's use, and some words.
WORKLOADS = {
    "admitted": ("running", "starting", (4, None), "16/16", ""),
    "failed": ("failed", "pod_failed", (4, None), "0/16", "logs f --slice 1 --worker 1"),
    "failing": ("running", "failing", (4, None), "16/16", "exited with code 1"),
    "flex-provisioned-tainted": ("queued", "not_placed", (None, None), "16/16", "gke-queued=true"),
    "flex-retry": ("queued", "admission_checks", (None, None), "16/16", "Quota exceeded"),
    "flex-waiting": ("queued", "admission_checks", (None, None), "16/16", "Waiting for resources"),
    "gpu-running": ("running", "running", (2, None), "16/16", ""),
    "grown": ("running", "unschedulable", (4, None), "16/24", "Insufficient google.com/tpu"),
    "oom": ("failed", "out_of_restarts", (4, None), "0/16", "137 (OOMKilled)"),
    "out-of-restarts": ("failed", "out_of_restarts", (4, None), "0/16", "exited with code 42"),
    "over-quota": ("queued", "over_quota", (None, None), "16/16", "40 google.com/tpu"),
    "pathways-running": ("running", "running", (4, None), "16/16 48/480 232G/2T", ""),
    "pathways-succeeded": ("succeeded", "completed", (2, 2), "232G/2T", "Its head exited with 0"),
    "preempted": ("evicted", "quota_in_use", (None, None), "8/16", "accommodate workload hi"),
    "preempting": ("evicted", "quota_in_use", (None, None), "8/16", "accommodate workload hi"),
    "queue-inactive": ("queued", "queue_inactive", (None, None), "0/128", "ss-kueue-operator"),
    "queued-behind": ("queued", "quota_in_use", (None, None), "16/16", "a: 16 google.com/tpu"),
    "readmitted": ("running", "running", (4, None), "16/16", "1 Preempted"),
    "restarted": ("running", "running", (4, None), "16/16", "1 of 1"),
    "running": ("running", "running", (4, None), "16/16", ""),
    "shrunk": ("running", "stranded", (6, None), "8/16", "has shrunk"),
    "starting-followers": ("running", "starting", (4, None), "16/16", ""),
    "sub-slice-fragmented": ("running", "unschedulable", (4, None), "32/32", ""),
    "sub-slice-running": ("running", "running", (2, None), "8/32", ""),
    "sub-slice-two-slices": ("queued", "topology_mismatch", (None, None), "8/32", "can never fit"),
    "succeeded": ("succeeded", "completed", (2, 2), "16/16", "Every pod exited with 0"),
    "suspended": ("suspended", "suspended", (None, None), "0/16", "workload resume"),
    "time-limit": ("failed", "deactivated", (None, None), "8/16", "maximum execution time"),
    "topology-no-labels": ("queued", "topology_full", (None, None), "0/16", "no Ready node has the labels"),
    "unschedulable": ("running", "unschedulable", (8, None), "48/64", ""),
}
JOBS = {
    "batch-array-failed": ("failed", "failed indexes"),
    "batch-over-quota": ("queued", "(240) > maximum capacity (128)"),
    "batch-running": ("running", ""),
    "batch-time-limit": ("failed", "maximum execution time"),
}


@pytest.fixture
def replay(bare, records):
    """Gives the name in a state's truth, and a way to run xpk on that state."""

    def start(state, all_run=False):
        folder = shutil.copytree(
            records / "controllers/recorded" / state, bare.folder / state, copy_function=shutil.copyfile
        )
        if all_run:  # A recording keeps only two pods.
            pods = json.loads((folder / "pods.json").read_text())["items"]
            (folder / "pods.json").write_text(json.dumps({"items": pods * 3}))
        words = [sys.executable, "-S", Path(__file__).with_name("recorded_kubectl.py"), folder]
        bare.install("kubectl", f'exec {shlex.join(map(str, words))} "$@"')
        (bare.home / ".kube").mkdir()
        (bare.home / ".kube/config").write_text("contexts: [{name: demo}]")
        name = (folder / "truth.txt").read_text().partition(":")[0]
        return name, lambda line, **options: bare.xpk(f"{line} --context demo", **options)

    return start


def test_every_state_is_replayed(records):
    recorded = {folder.name for folder in (records / "controllers/recorded").iterdir()}
    assert recorded == {*WORKLOADS, *JOBS, "ttl-deleted"}


@pytest.mark.parametrize("recording", WORKLOADS)
def test_a_workload_is_told_as_it_was(replay, recording):
    state, cause, vms, usage, words = WORKLOADS[recording]
    name, xpk = replay(recording, all_run=cause == "running")
    [listed] = xpk(f"workload list --workload {name} --output json").json
    assert (listed["state"], (listed["vms_running"], listed["vms_done"])) == (state, vms)
    described = xpk(f"workload describe {name} --output json").json
    assert (described["state"], described["cause"]) == (state, cause)
    text = xpk(f"workload describe {name}").out
    assert words in text
    assert not re.search("UID|follower pod", text + listed["message"])
    code = {"succeeded": 0, "failed": 125}.get(state, 124)
    assert xpk(f"workload wait {name} --timeout 0 --output json", code=code).json["state"] == state
    assert " ".join(xpk("info --clusterqueue").out.split()).endswith(f" {usage}")


@pytest.mark.parametrize("recording", JOBS)
def test_a_batch_job_is_told_as_it_was(replay, recording):
    state, words = JOBS[recording]
    name, xpk = replay(recording)
    told = xpk(f"job info {name} --output json").json
    assert (told["state"], words in told["message"]) == (state, True)
    assert [item["state"] for item in xpk(f"workload list --workload {name} --output json").json] == [state]
    assert xpk("info --clusterqueue").out.endswith("/128\n")


def test_a_workload_that_its_ttl_has_deleted_is_not_there(replay):
    name, xpk = replay("ttl-deleted")
    assert xpk(f"workload list --workload {name} --output json").json == []
    for verb in ("describe", "wait"):
        assert f"has no workload {name}" in xpk(f"workload {verb} {name}", code=1).err
