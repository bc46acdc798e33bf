"""cp, port-forward, exec --all and the options of logs, in workers that really run."""

import io
import json
import socket
import tarfile
import time
from urllib.request import ProxyHandler, build_opener

import pytest

from harness import eventually
from laptop import DEMO, FOUR_PODS, TWO_PODS, open_laptop


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def laptop(binary, tmp_path_factory, kubernetes_path):
    """The workload train runs on two workers, and each serves its /tmp/out on its own address."""
    with open_laptop(binary, tmp_path_factory.mktemp("reaching"), kubernetes_path, sandboxes=True) as laptop:
        laptop.create(FOUR_PODS)
        laptop.port = free_port()
        serve = f"python3 -m http.server --bind $XPK_POD_ADDRESS -d /tmp/out {laptop.port}"
        laptop.start("train", f"mkdir -p /tmp/out/deep; echo $TPU_WORKER_ID >/tmp/out/deep/id; {serve}", TWO_PODS)
        laptop.await_lines("train", "Serving HTTP", 2)
        yield laptop


def run_in(laptop, flags, script, **options):
    return laptop.xpk(f"workload exec train {DEMO} {flags} -- sh -c", script, **options)


def test_exec_runs_in_all_side_by_side_and_fails_if_any_does(laptop):
    result = run_in(laptop, "--all", "echo id $TPU_WORKER_ID; printf end; echo oops >&2; exit $TPU_WORKER_ID", code=1)
    said = sorted((line.split("-")[-2], line.partition("] ")[2]) for line in result.out.splitlines())
    assert said == [("0", "end"), ("0", "id 0"), ("1", "end"), ("1", "id 1")]
    assert (result.err.count("] oops"), result.err.count("exited with 1")) == (2, 1)
    # Each waits for the other.
    meet = "import socket, sys; s = socket.create_server((sys.argv[1], int(sys.argv[2]))); s.accept()"
    port = free_port()
    script = (
        f"if [ $TPU_WORKER_ID = 0 ]; then python3 -c '{meet}' $XPK_LEADER_ADDRESS {port}; "
        f"else until bash -c ': </dev/tcp/$XPK_LEADER_ADDRESS/{port}' 2>/dev/null; do sleep 0.1; done; fi; echo met"
    )
    items = run_in(laptop, "--all -o json", script).json
    assert [(item["worker"], item["exit_code"], item["stdout"]) for item in items] == [(0, 0, "met\n"), (1, 0, "met\n")]


def test_cp_fetches_as_cp_does(laptop, tmp_path):
    laptop.workload("cp --worker 1 train:/tmp/out", tmp_path)
    laptop.workload("cp train:/tmp/out/deep/id", tmp_path / "new/name")
    laptop.workload("cp --all train:/tmp/out/", tmp_path / "all")
    assert {str(file.relative_to(tmp_path)): file.read_text() for file in tmp_path.rglob("*") if file.is_file()} == {
        "out/deep/id": "1\n",
        "new/name": "0\n",
        "all/slice-0-worker-0/out/deep/id": "0\n",
        "all/slice-0-worker-1/out/deep/id": "1\n",
    }
    assert "it has no file or folder /none" in laptop.workload("cp train:/none .", code=1).err


def test_cp_sends_any_bytes_under_any_name(laptop, tmp_path):
    name, content = "-a $(b) 'c'", bytes(range(256)) * 4096
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_bytes(content)
    laptop.workload("cp --all", tmp_path / "in", "train:/tmp")
    laptop.workload("cp --worker 1", tmp_path / "in" / name, f"train:/tmp/made/{name}2")
    for path in (f"in/{name}", f"made/{name}2"):
        laptop.workload("cp --worker 1", f"train:/tmp/{path}", tmp_path / "back")
        assert (tmp_path / "back").read_bytes() == content


def test_a_dot_copies_a_folders_content_however_often(laptop, tmp_path):
    for version in ("1", "2"):
        (tmp_path / "code.py").write_text(version)
        laptop.workload("cp", f"{tmp_path}/.", "train:/tmp/code")
        assert run_in(laptop, "", "cat /tmp/code/*").out == version
    laptop.workload("cp train:/tmp/out/.", tmp_path)
    assert (tmp_path / "deep/id").exists()


def test_a_file_that_is_being_written_can_be_fetched(laptop, tmp_path):
    grow = "mkdir /tmp/live; head -c 50M /dev/zero >/tmp/live/log; echo up; while :; do echo >>/tmp/live/log; done"
    laptop.start("live", f"[ $TPU_WORKER_ID = 1 ] && exit; {grow}", f"{TWO_PODS} -tgps 1")
    laptop.await_lines("live", "up", 1)
    laptop.workload("cp live:/tmp/live", tmp_path)
    assert (tmp_path / "live/log").stat().st_size >= 50 << 20
    laptop.workload("delete live")


def test_an_archive_that_would_write_elsewhere_changes_nothing(laptop, tmp_path):
    """The worker's tar is one that prints what the test has made."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, kind in ((".", tarfile.DIRTYPE), ("./fine", tarfile.REGTYPE), ("../escaped", tarfile.REGTYPE)):
            entry = tarfile.TarInfo(name)
            entry.type = kind
            tar.addfile(entry)
    (laptop.folder / "made.tar").write_bytes(archive.getvalue())
    laptop.write("tar", "#!/bin/sh\ncat /app/made.tar\n")
    (laptop.folder / "tar").chmod(0o755)
    laptop.start("odd", "echo up; sleep 600", f"{TWO_PODS} -tgps 1 --env PATH=/app:/usr/bin:/bin")
    laptop.await_lines("odd", "up", 2)
    assert "'../escaped', which would be written outside" in laptop.workload("cp odd:/tmp", tmp_path, code=1).err
    assert list(tmp_path.iterdir()) == []
    laptop.workload("delete odd")


@pytest.mark.parametrize("local", ["", ":"])
def test_a_port_is_forwarded_on_loopback_alone(laptop, local):
    line = f"workload port-forward train {local}{laptop.port} --worker 1 {DEMO} -o json"
    with laptop.spawn(laptop.binary, *line.split()) as process:
        port = json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")["local_port"]
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/deep/id") as reply:
            assert reply.read() == b"1\n"
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", port))
        process.terminate()
        assert process.wait() == 130


def test_logs_go_to_the_worker_that_failed_first(laptop):
    assert "no worker of train is known to have failed" in laptop.workload("logs train --failed", code=1).err
    command = "echo I am $TPU_WORKER_ID; [ $TPU_WORKER_ID = 0 ] && sleep 600; exit 3"
    laptop.start("crash", command, f"{TWO_PODS} -tgps 1 --wait", code=125)
    result = laptop.workload("logs crash --failed")
    assert ("I am 1" in result.out, "I am 0" in result.out) == (True, False)
    assert "Worker 1 of slice 0 failed first, with exit code 3." in result.err


def test_logs_start_at_a_time_and_show_it(laptop):
    laptop.finish("slow", "echo early; sleep 1.1; echo late", TWO_PODS)
    times = {
        text: at for at, _, text in (line.partition(" ") for line in laptop.log("slow", "--timestamps").splitlines())
    }
    later = laptop.log("slow", f"--since {times['late'][:19]}Z")
    assert ("early" in later, "late" in later) == (False, True)
    assert "early" in laptop.log("slow", "--since 1h")
    eventually(lambda: time.sleep(0.5) or laptop.log("slow", "--since 1s") == "")
