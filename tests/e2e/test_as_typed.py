"""Input means what was typed or is refused, and secrets stay out of sight."""

import pytest

WORKLOAD = "workload create --cluster c --workload w --tpu-type v5p-8 --docker-image i:1 --dry-run"
CLUSTER = "cluster create --cluster c --dry-run"


def jobset_of(bare, line):
    steps = bare.xpk(f"{WORKLOAD} --command true --output json {line}").json["steps"]
    return steps[-1]["objects"][0]["spec"]


@pytest.mark.parametrize(
    ("line", "text", "complaint"),
    [
        ("--file", "command: ! grep -q NaN loss", "line 1: YAML would drop the first word"),
        ("--file", "# é\nenv:\n  - !A=1 b", "line 3: YAML would drop the first word"),
        ("--patch", "metadata:\n  annotations:\n  nullable: {}", "line 2: annotations has nothing after it"),
        ("--patch", "spec:\n  failurePolicy:", "line 2: failurePolicy has nothing after it"),
        ("--patch", "spec: {suspend: No}", "No could be a boolean or text"),
        ("--patch", "- {op: add, path: /spec/x, value: 0400}", "0400 could be a number or text"),
        ("--mount gs://b-1:/data,ro --patch", "{}", "no colon or comma"),
        ("--time 60 --patch", "{}", "unknown flag --time"),
        ("--project 1234 --patch", "{}", "a project's number"),
    ],
)
def test_a_workload_that_would_be_misread_is_refused(bare, line, text, complaint):
    (bare.folder / "file").write_text(text)
    assert complaint in bare.xpk(f"{WORKLOAD} --command true {line} file", code=2).err


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (f"{CLUSTER} --tpu-type v5p-8 --spot --custom-cluster-arguments=--network=$UNSET", "not set"),
        (f"{CLUSTER} --device-type gb200-4 --spot", "Pass --reservation"),
        (f"{CLUSTER} --device-type h200-141gb-8 --on-demand", "does not sell"),
        ("workload list --cluster c --dry-run --filter-by-job " + "a" * 100_000, "over the limit"),
        ("workload list --cluster c --dry-run --filter-by-job (){90000}", "over the limit"),
    ],
    ids=range(5),
)
def test_what_cannot_work_is_refused(bare, line, complaint):
    assert complaint in bare.xpk(line, code=2).err


def test_a_null_that_is_written_out_removes_a_key(bare):
    (bare.folder / "patch").write_text("spec:\r\n  ttlSecondsAfterFinished: null\r\n  failurePolicy: {rules: ~}")
    spec = jobset_of(bare, "--patch patch")
    assert "ttlSecondsAfterFinished" not in spec
    assert spec["failurePolicy"] == {"maxRestarts": 0}


def test_of_files_and_flags_the_last_value_wins(bare):
    (bare.folder / "a").write_text("A=a\nB=a\nC=a")
    (bare.folder / "b").write_text("C=b")
    job = jobset_of(bare, "--env A=flag --env-file a --env B=flag --env-file b")["replicatedJobs"][0]
    variables = job["template"]["spec"]["template"]["spec"]["containers"][0]["env"]
    assert {each["name"]: each["value"] for each in variables if "value" in each} == {"A": "a", "B": "flag", "C": "b"}


@pytest.mark.parametrize(
    ("line", "restarts"), [("", 0), ("--spot", 20), ("--flex", 20), ("--spot --max-restarts 0", 0)]
)
def test_a_lost_node_is_a_cause_to_restart(bare, line, restarts):
    spec = jobset_of(bare, line)
    assert spec["failurePolicy"]["maxRestarts"] == restarts
    first = spec["replicatedJobs"][0]["template"]["spec"]["podFailurePolicy"]["rules"][0]
    assert first == {"action": "Count", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}


def test_a_plan_in_text_shows_no_secret_and_a_saved_one_is_private(bare):
    (bare.folder / "vars").write_text("MINE\nURL=db/${MINE}\nSTEPS=plain")
    (saved := bare.folder / "saved").touch(0o644)
    line = f"{WORKLOAD} --env-file vars --env DB_PASS=hunter2 --env SECRET_KEY_BASE=hunter2"
    line += " --env HF_TOKEN_2=hunter2 --output-manifest-file saved --command"
    result = bare.xpk(line, "fit --password \\\n hunter2 --api-key=hunter2", env={"MINE": "hunter2"})
    assert "hunter2" not in result.out + result.err
    assert "plain" in result.out
    assert saved.read_text().count("hunter2") == 7
    assert saved.stat().st_mode & 0o777 == 0o600


def test_a_private_cluster_opens_no_dns_endpoint(bare):
    assert "dns-access" not in bare.xpk(f"{CLUSTER} --tpu-type v5p-8 --spot --authorized-networks 192.0.2.0/24").out


def test_custom_arguments_may_provide_for_an_unset_variable(bare):
    line = f"{CLUSTER} --tpu-type v5p-8 --spot"
    assert "--network=x" in bare.xpk(line, "--custom-cluster-arguments=--network=${NET:-x} --tags='$A'").out
