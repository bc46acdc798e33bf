"""`xpk try`: a cluster, a workload and the clean-up in one command."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from harness import KUBERNETES, eventually, require
from laptop import FOUR_PODS, ONE_POD, TRAINED, open_laptop

NOBODY = 65534


@pytest.fixture
def laptop(binary, tmp_path, kubernetes_path, jax):
    with open_laptop(binary, tmp_path, kubernetes_path, sandboxes=True, jax=jax) as laptop:
        yield laptop


def assert_nothing_is_left(laptop):
    assert laptop.processes() == {}
    assert laptop.pod_processes() == {}
    assert list(laptop.temporary_clusters.iterdir()) == []
    assert not (laptop.home / ".kube").exists()


def as_another_user(laptop, jax):
    """The start of a command that is not run as root. It lets that user reach what the test needs, and no more."""
    if os.geteuid() != 0:
        return []
    require("setpriv")
    own = laptop.home.parent
    for path in (own, *own.rglob("*")):
        os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
    programs = [laptop.binary, *(Path(shutil.which(name)).resolve() for name in KUBERNETES)]
    needed = {own, jax.parent, (jax / "python3").resolve().parents[1], *(program.parent for program in programs)}
    needed |= {link.readlink().parent for link in laptop.tools.iterdir()}
    argv = [shutil.which("bwrap"), "--dev-bind", "/", "/"]
    for closed in sorted({folder for path in needed for folder in path.parents if not folder.stat().st_mode & 1}):
        argv += ["--tmpfs", closed]
    for path in sorted(needed):
        argv += [word for folder in reversed(path.parents) for word in ("--dir", folder)] + ["--bind", path, path]
    return [*argv, shutil.which("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


@pytest.mark.parametrize("has_bubblewrap", [True, False])
def test_the_example_trains_as_a_user_who_is_not_root(laptop, jax, has_bubblewrap):
    if not has_bubblewrap:
        (laptop.home.parent / "bin/bwrap").unlink()
    command = "id -u; mkdir -p /app/cache/x && chmod -R a-w /app/cache; python3 train.py"
    result = laptop.run(*as_another_user(laptop, jax), laptop.binary, "try", *FOUR_PODS.split(), "--command", command)
    assert TRAINED in result.out
    assert "0" not in result.out.splitlines()
    assert result.err.count("note:") == (0 if has_bubblewrap else 1)
    assert_nothing_is_left(laptop)


def test_a_user_who_is_not_root_can_enter_a_pod(laptop, jax):
    laptop.write(
        "enter.sh",
        f"""set -e; xpk="{laptop.binary}"; at="--local --cluster demo"
        $xpk cluster create $at --run {ONE_POD}
        $xpk workload create $at --workload w {ONE_POD} --command 'sleep 600'
        until $xpk workload exec w $at -- sh -c 'echo in $(hostname) as $(id -u) at $PWD'; do :; done
        $xpk cluster delete $at --force""",
    )
    printed = laptop.run(*as_another_user(laptop, jax), "/bin/sh", "enter.sh").out
    assert f"in w-slice-job-0-0 as {os.geteuid() or NOBODY} at /app" in printed


@pytest.mark.parametrize(("hardware", "processes"), [("v5p-8", "1, 4"), ("tpu7x-8", "2, 8")])
def test_the_loss_is_the_same_on_one_host(laptop, hardware, processes):
    printed = laptop.xpk(f"try --tpu-type {hardware} -- python3 train.py").out
    assert f"process 0 of {processes} devices\nfinal loss 0.0846" in printed


def test_another_workers_failure_is_shown_with_its_last_lines(laptop):
    script = 'if [ $MEGASCALE_SLICE_ID$TPU_WORKER_ID = 10 ]; then seq 100; pyhton3; else echo "$0"; sleep 600; fi'
    result = laptop.xpk(f"try {FOUR_PODS} -- sh -c", script, "it's $HOME", code=125)
    assert "it's $HOME" in result.out
    assert "Worker 0 of slice 1 exited with code 127. Its last lines:\n" in result.err
    assert "99\n100\n" in result.err
    assert "pyhton3: not found" in result.err
    assert "\n50\n" not in result.err
    assert_nothing_is_left(laptop)


def test_a_spec_and_a_line_of_workload_create_are_taken(laptop):
    laptop.write("job.yaml", "xpk: workload create\ncluster: big\nworkload: real\ntpu-type: v5p-8\ncommand: exit 1\n")
    result = laptop.xpk("try --file job.yaml --zone us-east5-a --output json --timeout 1 -- sleep 600", code=124)
    assert (result.json["name"], result.json["outcome"]) == ("real", "timed_out")
    assert "no use for --cluster, --zone" in result.err
    assert """command: "echo 'a b'"\n""" in laptop.xpk("try --file job.yaml --print-spec -- echo 'a b'").out
    assert_nothing_is_left(laptop)


@pytest.mark.parametrize("moment", ["starting", "running"])
def test_an_interrupt_removes_everything(laptop, moment):
    argv = ("try", *ONE_POD.split(), "--command", "trap '' TERM; setsid sleep 600 & sleep 601")
    with laptop.spawn(laptop.binary, *argv) as process:
        eventually(laptop.processes if moment == "starting" else lambda: "sleep 600" in laptop.pod_processes().values())
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert_nothing_is_left(laptop)


def test_when_it_is_killed_no_process_stays_and_the_next_removes_its_folder(laptop):
    with laptop.spawn(laptop.binary, "try", *ONE_POD.split(), "--", "sleep", "600") as process:
        eventually(lambda: "sleep 600" in laptop.pod_processes().values())
        process.kill()
    eventually(lambda: not laptop.processes() and not laptop.pod_processes())
    laptop.xpk(f"try {ONE_POD} -- true")
    assert_nothing_is_left(laptop)


def test_programs_that_lie_in_tmp_or_in_the_script_directory_are_found(laptop):
    environment = laptop.folder / ".venv"
    laptop.run(sys.executable, "-m", "venv", "--without-pip", environment)
    path = f"{environment}/bin:{laptop.env['PATH']}"
    show = "python3 -c 'import sys; print(sys.prefix)'"
    result = laptop.xpk(f"try {ONE_POD} --command", f"{show}; .venv/bin/{show}", env={"PATH": path})
    assert f"{environment}\n/app/.venv\n" in result.out
    assert "Packed 1 file " in result.err


def test_a_python_path_in_tmp_is_found(laptop, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/mine.py").write_text("print('imported')")
    result = laptop.xpk(f"try {ONE_POD} -- python3 -m mine", env={"PYTHONPATH": str(tmp_path / "library")})
    assert "imported\n" in result.out


def test_it_does_not_wait_for_a_pod_that_can_never_start(laptop):
    side = '{"name": "side", "image": "nginx"}'
    path = "/spec/replicatedJobs/0/template/spec/template/spec/containers/-"
    laptop.write("side.json", f'[{{"op": "add", "path": "{path}", "value": {side}}}]')
    result = laptop.xpk(f"try {ONE_POD} --patch side.json -- true", code=1)
    assert "cannot start: the container side has no command" in result.err
    assert_nothing_is_left(laptop)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("--tpu-type v5p-8", "no command is given"),
        ("--tpu-type v5p-8 --command a -- b", "two commands are given"),
        ("--tpu-type v5p-9 -- true", "v5p-9"),
        ("--tpu-type v5p-2048 -- true", "256 containers at once are over a local cluster's limit of 128\n  With JAX, "),
        ("--tpu-type v5p-2048 -- true", "about 57 GiB"),
        ("--tpu-type v5p-8 --use-pathways -- true", "Pathways cannot run on a local cluster"),
    ],
)
def test_what_cannot_run_is_refused_before_anything_is_made(bare, line, complaint):
    assert complaint in bare.xpk(f"try {line}", code=2).err
    assert list(bare.home.iterdir()) == []


def test_a_dry_run_shows_the_whole_life_and_writes_nothing(bare):
    titles = [step["summary"] for step in bare.xpk(f"try {FOUR_PODS} --dry-run --output json -- true").json["steps"]]
    wanted = ["Start etcd", "Start the node agent", "Submit workload try", "Delete local cluster try"]
    assert [title for title in titles if title in wanted] == wanted
    assert list(bare.home.iterdir()) == []
