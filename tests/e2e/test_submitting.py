"""Namespaces, queues, Secrets, patches and races in `workload create`."""

from contextlib import ExitStack

import pytest
import yaml

from harness import Lab, Shell, eventually
from jobs import CREATE, READY_IMAGE, Job, background

pytestmark = pytest.mark.records

SUBMIT = f"{CREATE} {READY_IMAGE} --workload train"


def pod_of(jobset: dict) -> dict:
    return jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]


def test_a_missing_queue_is_refused_with_a_command_that_mends_it(demo: Lab) -> None:
    where = "--cluster demo --namespace team-a"
    refusal = demo.xpk(f"{SUBMIT} {where} --queue research", code=1).err
    assert "namespace team-a of cluster demo has no queue research" in refusal
    demo.run("sh", "-c", next(line for line in refusal.splitlines() if "| kubectl" in line))

    assert "Pass one of research as --queue" in demo.xpk(f"{SUBMIT} {where}", code=1).err
    demo.xpk(f"{SUBMIT} {where} --queue research")

    assert demo.get("jobset train -n team-a")["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "research"
    assert eventually(lambda: demo.xpk(f"workload list {where} --output json").json)[0]["namespace"] == "team-a"
    assert demo.xpk("workload list --cluster demo --output json").json == []
    assert demo.xpk(f"workload describe train {where} --output json").json["queue"]["name"] == "research"
    demo.xpk("workload delete --cluster demo --workload train", code=1)
    demo.xpk(f"workload delete {where} --workload train")
    assert demo.names("jobsets -n team-a") == []


def test_a_variable_from_a_secret_is_checked_and_its_value_is_never_read(demo: Lab) -> None:
    flag = "--env-from-secret HF_TOKEN=hub:"
    assert "kubectl create secret generic hub" in demo.xpk(f"{SUBMIT} {flag}api", code=1).err
    demo.kubectl("create secret generic hub --from-literal=api=opensesame")
    assert "Its keys are api." in demo.xpk(f"{SUBMIT} {flag}apy", code=1).err

    demo.xpk(f"{SUBMIT} {flag}api --env HEADER=$(HF_TOKEN)")

    assert pod_of(demo.get("jobset train"))["containers"][0]["env"][-2:] == [
        {"name": "HF_TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "api"}}},
        {"name": "HEADER", "value": "$(HF_TOKEN)"},
    ]
    logs = "".join(path.read_text() for path in demo.home.rglob("xpk/logs/*.log"))
    assert "secret/hub" in logs
    assert "b3BlbnNlc2FtZQ" not in logs


def test_patches_apply_in_order(demo: Lab) -> None:
    pod = "/spec/replicatedJobs/0/template/spec/template/spec"
    (demo.folder / "merge.json").write_text('{"metadata": {"labels": {"team": "a"}}}')
    (demo.folder / "ops.yaml").write_text(
        f"- {{op: replace, path: /metadata/labels/team, value: b}}\n- {{op: add, path: {pod}/hostIPC, value: true}}\n"
    )
    Job.submit(demo, "train", "--patch merge.json --patch ops.yaml")
    jobset = demo.get("jobset train")
    assert (jobset["metadata"]["labels"]["team"], pod_of(jobset)["hostIPC"]) == ("b", True)


@pytest.mark.usefixtures("records")  # Only the real CRD knows that the field is misspelt.
def test_a_patch_that_the_cluster_refuses_spares_the_old_workload(demo: Lab) -> None:
    job = Job.submit(demo, "train")
    uid = job.uid
    pod = "/spec/replicatedJobs/0/template/spec/template/spec"
    (demo.folder / "typo.yaml").write_text(f"- {{op: add, path: {pod}/hostIpc, value: true}}\n")
    assert "hostIpc" in demo.xpk(f"{SUBMIT} --force --patch typo.yaml", code=1).err
    assert job.uid == uid


@pytest.mark.parametrize("is_replacing", [False, True])
def test_of_two_racing_submissions_one_fails_cleanly(demo: Lab, is_replacing: bool) -> None:
    if is_replacing:
        Job.submit(demo, "train")
    # Each stops at its check of the Job, after it has looked for the name, until the other is there too.
    gate = demo.folder / f"gate-{is_replacing}"
    gate.mkdir()
    (gate / "kubectl").write_text(
        f"""#!/bin/sh
        case "$*" in *" proxy "*) exit 1;; *--dry-run=server*)
          touch {gate}/at-$PPID
          until [ "$(ls {gate}/at-* | wc -l)" = 2 ]; do sleep 0.05; done
        esac
        exec {demo.env["LAB_DIR"]}/shims/kubectl "$@"
        """
    )
    (gate / "kubectl").chmod(0o755)
    path = {"PATH": f"{gate}:{demo.env['PATH']}"}
    with ExitStack() as stack:
        runs = [stack.enter_context(background(demo, f"{SUBMIT} --force --env WHO={n}", env=path)) for n in (0, 1)]
        codes = [run.code() for run in runs]
    assert sorted(codes) == [0, 1]
    assert "another workload train was submitted meanwhile" in runs[codes.index(1)].err
    assert pod_of(demo.get("jobset train"))["containers"][0]["env"][-1]["value"] == str(codes.index(0))


@pytest.mark.parametrize(
    "text",
    [
        b"A=1\r\nB=x y\r\n",
        b"\xef\xbb\xbfA=1\nB=x y",
        b"export A=1\n  export\tB=x y\n",
        b"A='1'\nB=\"x y\"\n",
        b"# Settings\n\nA=1 # one\nB='x y' # two\n",
        b"A = 1\nB\t= x y \n",
    ],
)
def test_an_env_file_gives_the_same_variables_however_it_was_saved(bare: Shell, text: bytes) -> None:
    (bare.folder / "env").write_bytes(text)
    dry_run = f"{SUBMIT} --dry-run --output yaml"
    from_file, typed = (
        yaml.safe_load(bare.xpk(f"{dry_run} {flags}").out) for flags in ("--env-file env", "--env A=1 --env 'B=x y'")
    )
    assert from_file["spec"] == typed["spec"]


def test_an_env_file_with_carriage_returns_alone_is_not_taken_for_one_comment(bare: Shell) -> None:
    (bare.folder / "env").write_bytes(b"# Settings\rA=1\r")
    assert "env, line 1 holds a carriage return" in bare.xpk(f"{SUBMIT} --dry-run --env-file env", code=2).err
