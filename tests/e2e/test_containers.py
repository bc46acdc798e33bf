"""Runs the containers' commands, as a dry run prints them, the way a kubelet would."""

import ctypes
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from harness import Shell, eventually

PR_SET_CHILD_SUBREAPER = 36
IMAGE = ("bash", "cat", "date", "find", "head", "mktemp", "rm", "sh", "sleep", "tail", "wc")
PATIENCE = 30
Container = subprocess.Popen[str]


def expand(text: str, variables: dict[str, str]) -> str:
    """What Kubernetes makes of $$ and $(NAME)."""
    return re.sub(r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[0] == "$$" else variables.get(m[1], m[0]), text)


class Pod:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.started: list[Container] = []

    def volume(self, name: str) -> Path:
        (self.shell.folder / name).mkdir(exist_ok=True)
        return self.shell.folder / name

    def start(self, command: str, *flags: str) -> list[Container]:
        line = "workload create --cluster c --workload w --tpu-type v5p-8 --docker-image i --dry-run --output yaml"
        jobset = yaml.safe_load(self.shell.xpk(line, f"--command={command}", *flags).out)
        pod = jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]
        containers = [self._start(container) for container in pod["containers"]]
        self.started += containers
        return containers

    def run(self, command: str, *flags: str) -> tuple[int, str]:
        """The exit code, and what was printed between the wrapper's own lines."""
        code, log = finish(self.start(command, *flags)[0])
        match = re.fullmatch(rf"XPK Start: [^\n]+\n(.*)XPK End: [^\n]+\nEXIT_CODE={code}\n", log, re.DOTALL)
        assert match, log
        return code, match[1]

    def _start(self, container: dict) -> Container:
        variables: dict[str, str] = {}
        for item in container.get("env", []):
            variables[item["name"]] = expand(item.get("value", "from-the-pod"), variables)
        mounts = {mount["mountPath"]: self.volume(mount["name"]) for mount in container["volumeMounts"]}
        return subprocess.Popen(
            [mounts.get(word) or expand(word, variables) for word in container["command"]],
            env=self.shell.env | {"TMPDIR": str(self.volume("tmp")), "HOSTNAME": "host-0"} | variables,
            cwd=self.shell.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1),  # Like process 1, it adopts orphans.
        )


def finish(container: Container) -> tuple[int, str]:
    log = container.communicate(timeout=PATIENCE)[0]
    return container.returncode, log


@pytest.fixture
def pod(bare: Shell) -> Iterator[Pod]:
    bare.link(*IMAGE)
    pod = Pod(bare)
    yield pod
    for container in pod.started:
        with suppress(ProcessLookupError):
            os.killpg(container.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("command", "code", "printed"),
    [
        ("true", 0, ""),
        ("echo a; exit 42", 42, "a\n"),
        ("echo a # note", 0, "a\n"),
        ("(echo a)", 0, "a\n"),
        ("echo a\necho b\n", 0, "a\nb\n"),
        ("cat <<'EOF'\n  \"$a\" \\d 'b'\nEOF", 0, "  \"$a\" \\d 'b'\n"),
        ("[[ $$ == $BASHPID ]] && echo '$$ $$$' $((1 + 2)) $(echo $(echo x))", 0, "$$ $$$ 3 x\n"),
        ("set -o pipefail; (exit 3) |& cat; exit ${PIPESTATUS[0]}", 3, ""),
        ("set -e; false; echo unreachable", 1, ""),
        ("echo $# ${group-unset}", 0, "0 unset\n"),
        ("-x 2>/dev/null", 127, ""),
    ],
)
def test_the_command_runs_as_typed(pod: Pod, command: str, code: int, printed: str) -> None:
    assert pod.run(command) == (code, printed)


def test_values_arrive_intact_and_can_refer_to_earlier_ones(pod: Pod) -> None:
    value = 'say "hi"\nC:\\temp $$ $HOME $(unknown) é'
    flags = (f"--env=NOTE={value}", "--env=RUN=$(JOBSET_NAME)-1")
    assert pod.run('echo "$NOTE"; echo $RUN $(RUN)', *flags) == (0, f"{value}\nfrom-the-pod-1 from-the-pod-1\n")


def test_the_users_variables_are_not_the_wrappers(pod: Pod) -> None:
    names = ("group", "signal", "code", "interrupted", "dump_url")
    flags = [f"--env={name}=mine" for name in names]
    assert pod.run("echo " + " ".join(f"${name}" for name in names), *flags) == (0, "mine mine mine mine mine\n")


def test_sigterm_reaches_every_part_of_a_pipeline_and_waits_for_them(pod: Pod) -> None:
    # Only the signal ends these loops, and a save takes longer than the death of the shell around them.
    part = "bash -c 'trap \"sleep 0.3; : >saved-$0; exit\" TERM; : >ready-$0; while :; do sleep 0.05; done'"
    (main,) = pod.start(f"{part} a 2>&- >&- | {part} b 2>&- >&-; : >went-on")
    folder = pod.shell.folder
    eventually(lambda: len(list(folder.glob("ready-*"))) == 2)
    main.terminate()
    assert main.wait(PATIENCE) == 128 + signal.SIGTERM
    assert len(list(folder.glob("saved-*"))) == 2
    assert not (folder / "went-on").exists()
    assert finish(main)[1].endswith("EXIT_CODE=143\n")


def test_a_command_that_handles_sigterm_chooses_the_exit_code(pod: Pod) -> None:
    (main,) = pod.start("trap 'sleep 0.1; exit 42' TERM; : >ready; while :; do sleep 0.05; done")
    eventually((pod.shell.folder / "ready").exists)
    main.terminate()
    assert finish(main)[0] == 42


def test_a_dump_needs_gcloud_before_anything_runs(pod: Pod) -> None:
    code, printed = pod.run("echo trained", "--debug-dump-gcs=gs://bucket")
    assert (code, printed) == (24, "xpk: --debug-dump-gcs needs gcloud in the image\n")


def test_a_dump_is_copied_afterwards_and_keeps_the_commands_exit_code(pod: Pod) -> None:
    pod.shell.install("gcloud", 'echo "$@"; exit 1')
    code, printed = pod.run("echo $XLA_FLAGS; exit 3", "--debug-dump-gcs=gs://bucket/a b/")
    assert code == 3
    assert printed == "--xla_dump_to=/tmp/xla_dump/\nstorage cp --recursive /tmp/xla_dump/ gs://bucket/a b/host-0\n"


def test_the_sidecar_ends_with_the_main_container_though_no_trace_was_written(pod: Pod) -> None:
    main, sidecar = pod.start("exit 1", "--deploy-stacktrace-sidecar")
    assert finish(main)[0] == 1
    assert finish(sidecar) == (0, "")


def test_the_sidecar_prints_each_trace_once_as_it_grows(pod: Pod) -> None:
    command = "cd tpu-stack-trace; echo one >'a b'; until [[ -e ../go ]]; do sleep 0.05; done; echo two >>'a b'"
    _, sidecar = pod.start(command, "--deploy-stacktrace-sidecar")
    assert sidecar.stdout.readline() == "one\n"
    (pod.shell.folder / "go").touch()
    assert finish(sidecar) == (0, "two\n")


def test_the_sidecar_ends_if_the_main_container_was_killed_outright(pod: Pod) -> None:
    command = "until [[ -e shared-data/pulse ]]; do sleep 0.05; done; kill -KILL $PPID"
    main, sidecar = pod.start(command, "--deploy-stacktrace-sidecar")
    assert finish(main)[0] == -signal.SIGKILL
    os.utime(pod.volume("shared-data") / "pulse", (0, 0))
    assert finish(sidecar) == (0, "")
