"""`workload logs`, `wait` and `exec`, through the real kubectl and API server."""

import json
import os
import pty
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness import Lab, Shell, eventually
from jobs import CREATE, READY_IMAGE, Job, background, condition, set_status
from registry import relay

LOGS = "workload logs train --cluster demo"
WAIT = "workload wait train --cluster demo"
EXEC = "workload exec train --cluster demo"


def test_logs_are_of_worker_0_unless_others_are_chosen(demo: Lab) -> None:
    pods = Job.start(demo, "train", "--num-slices 2").pods
    for number, pod in enumerate(pods):
        demo.print_in(pod, f"start {number}", f"\x1b[31mend\x1b[0m {number}\x07")

    result = demo.xpk(LOGS)
    assert (result.out, result.err, result.calls_of("gcloud")) == ("start 0\nend 0\n", "", [])
    assert demo.xpk(f"{LOGS} --slice 1 --worker 1 --tail 1").out == "end 3\n"
    assert sorted(demo.xpk(f"{LOGS} --all --tail 1").out.splitlines()) == [
        f"[{pod}] end {number}" for number, pod in enumerate(pods)
    ]
    assert {line["pod"] for line in demo.xpk(f"{LOGS} --all --worker 1 --output json").json} == {pods[1], pods[3]}
    assert demo.xpk(f"{LOGS} --tail 0 --output json").json == []
    assert "--worker goes from 0 to 1." in demo.xpk(f"{LOGS} --worker 2", code=1).err
    assert "It has jax-tpu." in demo.xpk(f"{LOGS} --container main", code=1).err


def test_following_waits_for_pods_and_prints_each_line_once_through_drops_and_restarts(demo: Lab) -> None:
    job = Job.submit(demo, "train")
    assert "No log yet" in demo.xpk(LOGS).err
    with background(demo, f"{LOGS} --follow") as logs:
        logs.says("Workload train is queued")
        job.place()
        demo.print_in(job.pods[0], "one", "one")
        logs.says("one\none\n")
        demo.drop_log_streams()
        demo.print_in(job.pods[0], "two")
        logs.says("two")

        job.remove_pods()
        set_status(demo, "jobset/train", {"restarts": 1})
        job.place()
        demo.print_in(job.pods[0], "three")
        job.end(succeeded=False)

        assert (logs.code(), logs.out) == (0, "one\none\ntwo\nthree\n")
        assert "It has restarted 1 time." in logs.err
        assert "Workload train failed" in logs.err


def test_an_interrupt_still_leaves_one_json_document(demo: Lab) -> None:
    demo.print_in(Job.start(demo, "train").pods[0], "one", "two")
    with background(demo, f"{LOGS} --follow --output json") as logs:
        logs.says("two")
        logs.interrupt()
        assert (logs.code(), [line["text"] for line in json.loads(logs.out)]) == (130, ["one", "two"])


def test_following_ends_when_its_reader_has(demo: Lab) -> None:
    pod = Job.start(demo, "train").pods[0]
    with demo.spawn(demo.binary, *f"{LOGS} --follow".split()) as process:
        process.stdout.close()
        demo.print_in(pod, "unread")
        assert process.wait(60) == 0


def test_the_logs_of_pods_that_are_gone_come_from_cloud_logging(demo: Lab) -> None:
    job = Job.start(demo, "old")
    first, second = job.pods
    demo.print_in(first, "one", "two")
    demo.print_in(second, "other worker")
    demo.print_in("old-2-slice-job-0-0-abcde", "other workload")
    job.end()
    job.remove_pods()

    result = demo.xpk("workload logs old --cluster demo")
    assert (result.out, "Cloud Logging" in result.err) == ("one\ntwo\n", True)
    demo.xpk("workload delete --cluster demo --workload old")
    assert demo.xpk("workload logs old --cluster demo --all --tail 2").out.splitlines() == [
        f"[{first}/jax-tpu] two",
        f"[{second}/jax-tpu] other worker",
    ]


def test_a_wait_is_for_exactly_the_named_workload_and_gives_its_outcome(demo: Lab) -> None:
    job = Job.submit(demo, "train")
    Job.submit(demo, "train-2").end(succeeded=False)
    listing = "workload list --cluster demo --wait-for-job-completion"

    assert demo.xpk(f"{WAIT} --timeout 1 --output json", code=124).json["outcome"] == "timed_out"
    demo.xpk(f"{listing} train --timeout 0", code=124)
    assert "failed" in demo.xpk(f"{listing} train-2", code=125).out
    with background(demo, WAIT) as wait:
        wait.says("is queued")
        job.end()
        assert (wait.code(), wait.out) == (0, "Workload train succeeded.\n")
    assert [(row["name"], row["state"]) for row in demo.xpk(f"{listing} train --output json").json] == [
        ("train", "succeeded")
    ]


def test_a_wait_goes_on_through_a_suspension_and_ends_at_a_deactivation(demo: Lab) -> None:
    job = Job.submit(demo, "train")
    with background(demo, WAIT) as wait:
        demo.xpk("workload suspend train --cluster demo")
        wait.says("is suspended. The wait goes on")
        evicted = condition("Evicted", "DeactivatedDueToMaximumExecutionTimeExceeded", "exceeding the maximum time")
        set_status(demo, job.record_name, {"conditions": [evicted]})
        assert (wait.code(), wait.out) == (125, "Workload train failed: exceeding the maximum time\n")


def test_a_suspension_waits_for_kueue_to_record_the_workload(demo: Lab) -> None:
    job = Job.submit(demo, "train")
    demo.kubectl(f"delete {job.record_name}")
    with background(demo, "workload suspend train --cluster demo --verbose") as suspend:
        eventually(lambda: suspend.err.count("job-uid") > 1)
        demo.kubectl("annotate jobset train touched=yes")  # The lab's Kueue records it again.
        assert suspend.code() == 0
    assert job.record["spec"]["active"] is False


def test_a_wait_does_not_pass_to_the_workload_that_replaces_its_own(demo: Lab) -> None:
    Job.submit(demo, "train")
    with background(demo, WAIT) as wait:
        wait.says("is queued")
        Job.submit(demo, "train", "--force").end()
        assert (wait.code(), "was deleted" in wait.out) == (125, True)


class Line(socketserver.ThreadingTCPServer):
    """A way to the API server that can be cut."""

    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.is_cut = port, False
        self.clients: list[socket.socket] = []

    def finish_request(self, request: socket.socket, _: object) -> None:
        self.clients.append(request)
        if not self.is_cut:
            with socket.create_connection(("127.0.0.1", self.port)) as server:
                relay(request, server)

    def cut(self) -> None:
        self.is_cut = True
        for client in self.clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)


@contextmanager
def line_to(lab: Lab, kubeconfig: Path) -> Iterator[Line]:
    config = json.loads(Path(lab.env["LAB_KUBECONFIG"]).read_text())
    cluster = config["clusters"][0]["cluster"]
    with Line(urlsplit(cluster["server"]).port) as line:
        cluster["server"] = f"https://127.0.0.1:{line.server_address[1]}"
        kubeconfig.write_text(json.dumps(config))
        threading.Thread(target=line.serve_forever, daemon=True).start()
        yield line
        line.shutdown()


def test_a_wait_survives_a_lost_connection_and_learns_what_it_missed(demo: Lab, tmp_path: Path) -> None:
    job = Job.submit(demo, "train")
    with (
        line_to(demo, tmp_path / "config") as line,
        background(demo, "workload wait train --context lab", env={"KUBECONFIG": str(tmp_path / "config")}) as wait,
    ):
        wait.says("is queued")
        line.cut()
        wait.says("Lost the cluster")
        job.end()
        line.is_cut = False
        assert wait.code() == 0


def test_create_follows_to_the_end_and_an_interrupt_leaves_the_workload(demo: Lab) -> None:
    submit = f"{CREATE} {READY_IMAGE} --workload"
    with background(demo, f"{submit} train --follow") as create:
        create.says("[XPK] Follow your workload here:")
        job = Job(demo, "train")
        job.place()
        demo.print_in(job.pods[0], "EXIT_CODE=1")
        job.end(succeeded=False)
        assert (create.code(), "\nEXIT_CODE=1\nWorkload train failed" in create.out) == (125, True)

    timed_out = demo.xpk(f"{submit} slow --wait --timeout 0 --output json", code=124).json
    assert (timed_out["name"], timed_out["slices"], timed_out["outcome"]) == ("slow", 1, "timed_out")
    with background(demo, f"{submit} long --wait") as create:
        create.says("Workload long is queued")
        create.interrupt()
        assert (create.code(), "Workload long goes on." in create.err) == (130, True)
    assert demo.names("jobsets") == ["long", "slow", "train"]


def test_exec_passes_the_arguments_the_input_the_terminal_and_the_exit_code(demo: Lab) -> None:
    job = Job.submit(demo, "train")
    assert "is not running" in demo.xpk(EXEC, code=1).err
    job.place()

    request, echo = demo.xpk(f"{EXEC} --worker 1 -- ls -l 'a b' --dry-run", stdin="input").out.split("\n")
    command = ["ls", "-l", "a b", "--dry-run"]
    assert json.loads(request) == {"pod": job.pods[1], "container": "jax-tpu", "command": command, "tty": False}
    assert echo == "input"
    demo.xpk("workload exec --workload train --cluster demo -- exit 7", code=7)
    assert "Put -- before COMMAND." in demo.xpk(f"{EXEC} pip install --quiet jax", code=2).err

    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with demo.spawn(demo.binary, *EXEC.split(), env={"CI": None, "TERM": "xterm"}, **streams) as process:
        screen = bytearray()
        eventually(lambda: screen.extend(os.read(keyboard, 4096)) or b"}" in screen)
        assert b'"command": ["bash"], "tty": true' in screen
        os.write(keyboard, b"\x04")
        assert process.wait(60) == 0


@pytest.mark.parametrize(
    "command",
    [
        "workload logs train --follow",
        "workload describe train",
        "workload wait train",
        "workload list --wait-for-job-completion train",
        "workload exec train",
        "workload suspend train",
        "workload resume --workload train",
        "info",
        "inspector --workload train",
    ],
)
def test_a_dry_run_prints_calls_that_name_the_context_and_the_namespace(bare: Shell, command: str) -> None:
    steps = bare.xpk(f"{command} --context kind --namespace team-a --dry-run --output json").json["steps"]
    assert {tuple(step["argv"][:2]) for step in steps if step["argv"]} == {("kubectl", "--context=kind")}
    assert "team-a" in str(steps)
    assert not any("default" in word for step in steps for word in step["argv"])


def test_nothing_waits_for_a_rehearsal(bare: Shell, kubernetes_path: str) -> None:
    bare.env |= {"PATH": kubernetes_path, "TMPDIR": str(bare.folder)}
    local = "--local --cluster demo"
    try:
        bare.xpk(f"cluster create {local} --tpu-type v5p-16 --on-demand")
        # Neither the base image nor the Secret exists.
        created = bare.xpk(f"{CREATE} --local --workload train --follow --env-from-secret A=hub:api")
        assert "builds and pushes no image" in created.err
        assert "A real cluster needs the Secret hub" in created.err

        assert bare.xpk(f"{WAIT} --local --output json").json["outcome"] == "rehearsed"
        assert bare.xpk(f"workload describe train {local} --output json").json["cause"] == "rehearsed"
        assert "it has no log" in bare.xpk(f"{LOGS} --local --follow").err
        for verb in ("exec", "suspend", "resume"):
            assert "is a rehearsal" in bare.xpk(f"workload {verb} train {local}", code=1).err
        assert "0/8" in bare.xpk(f"info {local}").out
        assert "placed 2 of 2 pods" in bare.xpk(f"inspector {local} --workload train --print-to-terminal").out
    finally:
        bare.xpk(f"cluster delete {local} --force", code=None)
