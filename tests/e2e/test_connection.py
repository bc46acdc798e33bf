"""How a command finds its cluster, and what it leaves behind: the context, the log, no process."""

import json
import os
import pty
import re
import select
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import PROJECT, Lab, Shell, eventually

CREATE = "workload create --tpu-type v5p-8 --docker-image lab.invalid/trainer:1 --command true"
LIST = "workload list --cluster demo"


def context_of(cluster: str) -> str:
    return f"gke_{PROJECT}_us-central1_{cluster}"


def contexts_used(calls: list[list[str]]) -> set[str]:
    return {argv[1].removeprefix("--context=") for argv in calls if argv[0] == "kubectl"}


@pytest.fixture(scope="module")
def clusters(lab: Lab) -> str:
    """Two clusters, and the text of a kubeconfig for both, in which "other" is the current one."""
    lab.xpk("cluster create --cluster demo --tpu-type v5p-8 --spot")
    lab.run("gcloud", "container", "clusters", "create", "other", "--location=us-central1")
    return Path(lab.env["KUBECONFIG"]).read_text()


@pytest.fixture
def kubeconfig(lab: Lab, clusters: str) -> Path:
    path = Path(lab.env["KUBECONFIG"])
    path.write_text(clusters)
    return path


def current_context(lab: Lab) -> str:
    return lab.run("kubectl", "config", "current-context").out.strip()


def test_a_known_context_is_used_and_left_current(lab: Lab, kubeconfig: Path) -> None:
    assert current_context(lab) == context_of("other")
    result = lab.xpk(LIST)
    assert contexts_used(result.calls) == {context_of("demo")}
    assert result.calls_of("gcloud") == []
    assert current_context(lab) == context_of("demo")


def test_settings_that_silence_gcloud_hide_neither_its_answers_nor_its_errors(lab: Lab, clusters: str) -> None:
    silent = {"CLOUDSDK_CORE_VERBOSITY": "none", "CLOUDSDK_CORE_USER_OUTPUT_ENABLED": "false"}
    assert "other" in lab.xpk("cluster list", env=silent).out
    with lab.fault("403", path="clusters$"):
        assert "code=403" in lab.xpk("cluster list", env=silent, code=1).err


def test_the_default_flags_of_a_kuberc_do_not_reach_xpks_calls(lab: Lab, kubeconfig: Path) -> None:
    kuberc = lab.folder / "home/.kube/kuberc"
    kuberc.parent.mkdir(parents=True, exist_ok=True)
    kuberc.write_text(
        "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ndefaults:\n"
        "- {command: delete, options: [{name: interactive, default: 'true'}]}\n"
        "- {command: get, options: [{name: output, default: wide}]}\n"
    )
    env = {"HOME": str(lab.folder / "home")}
    lab.xpk(f"{CREATE} --cluster demo --workload asked", env=env)
    lab.kubectl("delete jobset asked", env=env)
    assert "asked" in lab.names("jobsets")  # kubectl asks, gets no answer, and exits with 0.
    lab.xpk("workload delete --cluster demo --workload asked", env=env)
    assert "asked" not in lab.names("jobsets")


def test_versions_are_read_ahead_only_without_a_context_and_may_then_be_refused(lab: Lab, kubeconfig: Path) -> None:
    create = "cluster create --cluster demo --tpu-type v5p-8 --spot --preview --gke-version 1.33"
    assert lab.xpk(create).calls_of("get-server-config") == []
    kubeconfig.unlink()
    with lab.fault("403", path="serverConfig$", count=100):
        assert len(lab.xpk(create).calls_of("get-server-config")) == 1
        assert "read the GKE versions" in lab.xpk(f"{create} --cluster new", code=1).err


def test_gclouds_defaults_cost_one_call(lab: Lab, kubeconfig: Path) -> None:
    result = lab.xpk(LIST, env={"XPK_PROJECT": None, "XPK_ZONE": None})
    assert [argv[1:3] for argv in result.calls_of("gcloud")] == [["config", "list"]]


@pytest.mark.parametrize("damage", ["missing", "untrusted"])
def test_credentials_are_fetched_once_if_the_context_does_not_work(lab: Lab, kubeconfig: Path, damage: str) -> None:
    if damage == "missing":
        kubeconfig.unlink()
    else:
        lab.run("kubectl", "config", "set-cluster", context_of("demo"), "--tls-server-name=wrong.invalid")
    assert len(lab.xpk(LIST).calls_of("get-credentials")) == 1
    assert lab.xpk(LIST).calls_of("gcloud") == []


def test_without_credentials_nothing_is_sent_to_the_current_cluster(lab: Lab, kubeconfig: Path) -> None:
    lab.xpk(f"{CREATE} --cluster other --workload run-1")
    lab.run("kubectl", "config", "delete-context", context_of("demo"))
    with lab.fault("403", path="clusters/demo$", count=100):
        result = lab.xpk("workload delete --cluster demo --workload run-1", code=1)
    assert "could not fetch the credentials of cluster demo" in result.err
    assert result.calls_of("kubectl") == []
    assert "run-1" in lab.names("jobsets")


def test_a_mistyped_cluster_gets_a_suggestion(lab: Lab, kubeconfig: Path) -> None:
    result = lab.xpk("workload list --cluster dmeo", code=1)
    assert "Did you mean demo?" in result.err
    assert result.calls_of("kubectl") == []


def test_two_commands_with_one_kubeconfig_each_reach_only_their_own_cluster(lab: Lab, kubeconfig: Path) -> None:
    kubeconfig.unlink()
    lines = {name: f"{CREATE} --cluster {name} --workload on-{name} --verbose" for name in ("demo", "other")}
    with ThreadPoolExecutor() as pool:
        results = dict(zip(lines, pool.map(lab.xpk, lines.values()), strict=True))
    for name, result in results.items():
        assert set(re.findall(r"^\$ kubectl (\S+)", result.err, re.MULTILINE)) == {f"--context={context_of(name)}"}
    assert {"on-demo", "on-other"} <= set(lab.names("jobsets"))


@pytest.mark.parametrize("flags", ["--cluster demo --sandbox-kubeconfig", f"--context {context_of('demo')}"])
def test_the_kubeconfig_can_be_left_as_it_is(lab: Lab, kubeconfig: Path, clusters: str, flags: str) -> None:
    result = lab.xpk(f"workload list {flags}")
    assert contexts_used(result.calls) == {context_of("demo")}
    assert kubeconfig.read_text() == clusters
    assert not list(Path(lab.env["TMPDIR"]).glob("xpk-*"))


def test_no_request_is_made_that_the_command_does_not_need(lab: Lab, kubeconfig: Path) -> None:
    # The proxy variables lead here too, so this would show a request to any other host.
    requests = Path(lab.env["LAB_DIR"], "requests.jsonl")
    before = len(requests.read_text().splitlines())
    for line in ("--help", "version", "devices list", "config list", LIST, f"{CREATE} --cluster demo --workload quiet"):
        lab.xpk(line)
    targets = {json.loads(line)["target"] for line in requests.read_text().splitlines()[before:]}
    assert targets == {"/lab/calls", "lab.invalid:443"}  # The image's registry is asked for its digest.


def test_a_failure_names_a_private_log_that_has_the_commands_and_no_secret(lab: Lab, kubeconfig: Path) -> None:
    secret = "--env=HF_TOKEN=hunter2 'hunter2'"
    lab.xpk(f"{CREATE} --cluster demo --workload logged", secret)
    result = lab.xpk(f"{CREATE} --cluster demo --workload logged", secret, code=1)  # It reads the first one back.
    log = Path(result.err.split("The log of this run is ")[1].strip())
    assert log.stat().st_mode & 0o077 == 0
    assert f"$ kubectl --context={context_of('demo')} get" in log.read_text()
    assert "HF_TOKEN" in log.read_text()
    assert "hunter2" not in log.read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_exits_with_130_and_leaves_no_program_running(bare: Shell, number: int) -> None:
    bare.link("sleep")
    bare.install("gcloud", "echo $$ >pid; exec sleep 600")
    with bare.spawn(bare.binary, *LIST.split()) as process:
        pid = eventually(lambda: (bare.folder / "pid").exists() and (bare.folder / "pid").read_text().strip())
        process.send_signal(number)
        assert "error: interrupted" in process.communicate()[1]
    assert process.returncode == 130
    assert not Path("/proc", pid).exists()


def test_an_interrupt_at_a_question_changes_nothing(lab: Lab, kubeconfig: Path) -> None:
    line = f"{CREATE} --cluster demo --workload asked"
    lab.xpk(line)
    before = lab.get("jobset asked")["metadata"]["uid"]
    with lab.spawn(lab.binary, *line.split()) as process:
        assert "cannot be undone" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert lab.get("jobset asked")["metadata"]["uid"] == before


@pytest.mark.parametrize("no_color", [None, "1"])
def test_a_terminal_shows_what_is_running_in_colour_unless_told_not_to(bare: Shell, no_color: str | None) -> None:
    bare.link("sleep")
    bare.install("gcloud", "exec sleep 600")
    screen, theirs = pty.openpty()
    with bare.spawn(bare.binary, *LIST.split(), env={"NO_COLOR": no_color}, stderr=theirs) as process:
        assert select.select([screen], [], [], 60)[0]
        shown = os.read(screen, 4096).decode()
        process.terminate()
        process.wait(60)
    for descriptor in (screen, theirs):
        os.close(descriptor)
    assert "Read gcloud's default project and zone" in shown
    assert ("\x1b[2m" in shown) == (no_color is None)
