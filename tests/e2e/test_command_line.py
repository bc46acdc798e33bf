"""Parsing, help, errors and the commands that need no cluster."""

import re
from pathlib import Path

import pytest
import yaml

from harness import Shell

CREATE = "workload create --cluster demo --workload train --tpu-type v5p-8 --docker-image trainer:1 --command true"
CLUSTER = "cluster create --cluster demo --spot"


def jobset(bare: Shell, flags: str) -> dict:
    return yaml.safe_load(bare.xpk(f"{CREATE} --dry-run --output yaml {flags}").out)


def job(bare: Shell, flags: str) -> dict:
    return jobset(bare, flags)["spec"]["replicatedJobs"][0]


def errors(stderr: str) -> list[str]:
    return re.findall(r"^error: (.*)", stderr, re.MULTILINE)


def test_help_is_a_command_too(bare: Shell) -> None:
    assert bare.xpk("help workload list").out == bare.xpk("workload list --help").out


def test_version_prints_the_line_that_scripts_look_for(bare: Shell) -> None:
    version = bare.xpk("version --output json").json["xpk_version"]
    assert re.fullmatch(r"v\d+\.\d+\.\d+", version)
    assert bare.xpk("version").out == bare.xpk("--version").out == f"[XPK] xpk_version: {version}\n"


@pytest.mark.parametrize(
    ("flags", "slices"),
    [
        ("--num-slices=2", 2),
        ("--num-slices 2 --num-slices 3", 3),
        ("--num-slices 010", 10),
        ("--num-sl 4", 4),
        ("--zone= --project '' --reservation=", 1),
    ],
)
def test_flags_are_read_as_argparse_reads_them(bare: Shell, flags: str, slices: int) -> None:
    assert job(bare, flags)["replicas"] == slices


@pytest.mark.parametrize(
    ("flags", "command"),
    [
        ("--command '[a,b]'", "[a,b]"),
        ("--command=--dry-run", "--dry-run"),
        ("--command '-x y'", "-x y"),
        ("--command=a=b", "a=b"),
        ("--command=--", "--"),
        ("--command=++", "++"),
        ("--command {}", "{}"),
        ("--command %%", "%%"),
        ("""--command '"quoted"'""", '"quoted"'),
    ],
)
def test_a_value_is_taken_as_it_is(bare: Shell, flags: str, command: str) -> None:
    assert command in job(bare, flags)["template"]["spec"]["template"]["spec"]["containers"][0]["command"]


def test_env_adds_up_and_beats_the_flag_that_it_is_a_prefix_of(bare: Shell) -> None:
    container = job(bare, "--env A=[1,2] --env=B= --env A2=x,y")["template"]["spec"]["template"]["spec"]["containers"][
        0
    ]
    assert [(item["name"], item["value"]) for item in container["env"][-3:]] == [
        ("A", "[1,2]"),
        ("B", ""),
        ("A2", "x,y"),
    ]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        # Were --dry-run taken as the value, these would be real runs.
        (f"{CREATE} --command= --dry-run", "--command is empty"),
        (f"{CREATE} --cluster --dry-run", "--cluster needs a value"),
        (f"{CREATE} --num-slices= --dry-run", "--num-slices cannot be ''"),
        (f"{CREATE} --dry-run=false", "--dry-run takes no value"),
        (f"{CREATE} --dry-run --preview", "contradict each other"),
        (f"{CREATE} --num-slices -1", "--num-slices cannot be '-1'"),
        (f"{CREATE} --docker x", "--docker is ambiguous"),
        (f"{CREATE} --priorty high", "Did you mean --priority?"),
        (f"{CREATE} --command python3 train.py", "unexpected argument 'train.py'"),
        ("wrokload list", "Did you mean workload?"),
        ("workload lsit", "Did you mean workload list?"),
        ("workload list", "--cluster is required"),
        ("workload list --cluster demo --filter-by-status DONE", "Give one of EVERYTHING"),
        ("workload delete --cluster demo --filter-by-job= --force", "--filter-by-job is empty"),
        ("workload delete --cluster demo --workload= --force", "--workload cannot be ''"),
        ("devices list --family v9", "--family cannot be 'v9'"),
        ("devices show v5p-100", "Did you mean v5p-64 or v5p-128?"),
        ("config set zone nowhere", "zone cannot be 'nowhere'"),
        ("config set zone", "VALUE is missing"),
        (f"{CREATE} --file a.yaml --file b.yaml", "--file is given twice"),
        (f"{CREATE} --local --context c", "--local and --context contradict each other"),
        (f"{CREATE} --scheduler 'a b'", "--scheduler cannot be 'a b'"),
        (f"{CREATE} --ramdisk-directory local/..", "--ramdisk-directory cannot be"),
        (f"{CREATE} --context c --use-vertex-tensorboard", "a context names no project"),
        ("workload describe --cluster demo", "no workload is named"),
        ("workload describe a --workload b --cluster demo", "two workloads are named"),
        ("workload logs a --cluster demo --container 'a b'", "--container cannot be 'a b'"),
        (f"{CLUSTER} --tpu-type v5p-8 --default-pool-cpu-machine-type 'a b'", "machine-type cannot be 'a b'"),
        (f"{CLUSTER} --tpu-type v6e-16 --sub-slicing --super-slicing", "contradict each other"),
        (f"{CLUSTER} --device-type b200-8 --provisioner gcloud --cluster-state-gcs-bucket abc", "contradicts"),
        ("cluster adapt --cluster demo --local --tpu-type v5p-8", "a local cluster needs no adapting"),
        ("cluster cacheimage --cluster demo --tpu-type v5p-8", "--docker-image is required"),
        ("storage delete data --cluster demo --context c", "names no project for Filestore"),
    ],
)
def test_a_usage_error_exits_with_2_and_leaves_no_trace(bare: Shell, line: str, complaint: str) -> None:
    result = bare.xpk(line, code=2)
    assert complaint in result.err
    assert len(errors(result.err)) == 1
    assert result.out == ""
    assert not any(bare.home.iterdir())


def test_all_problems_are_listed_with_what_to_type(bare: Shell) -> None:
    flags = "--workload My_Run --tpu-type v5p-100 --num-slices 0 --zone us-east5a --priority top --env FOO --cluster A"
    result = bare.xpk(f"{CREATE} {flags}", code=2)
    assert len(errors(result.err)) == 7
    for advice in ("Try my-run.", "v5p-128", "from 1 to 4096", "us-east5-a", "very-high", "NAME=VALUE", "Try a."):
        assert advice in result.err


def test_an_error_does_not_echo_control_characters(bare: Shell) -> None:
    result = bare.xpk(CREATE, "--workload=a\x1b[2J", code=2)
    assert "\x1b" not in result.err


@pytest.mark.parametrize("line", [CREATE, "workload list --cluster demo", "workload delete --cluster demo"])
def test_a_dry_run_starts_no_program_and_writes_nothing(bare: Shell, line: str) -> None:
    for name in ("gcloud", "kubectl", "curl"):
        bare.install(name, f": >{bare.home}/{name}-ran")
    steps = bare.xpk(f"{line} --dry-run --output json").json["steps"]
    assert {tuple(step["argv"][:2]) for step in steps} == {("kubectl", "--context=gke_<PROJECT>_<REGION>_demo")}
    assert not any(bare.home.iterdir())


def test_a_missing_program_gets_a_line_on_how_to_install_it(bare: Shell) -> None:
    result = bare.xpk("workload list --cluster demo", code=1)
    assert "gcloud is not on PATH" in result.err
    assert "Install the Google Cloud CLI" in result.err


def test_a_result_that_cannot_be_written_is_a_failure(bare: Shell) -> None:
    with Path("/dev/full").open("w") as full, bare.spawn(bare.binary, "version", stdout=full.fileno()) as process:
        assert "cannot write the result" in process.communicate()[1]
    assert process.returncode == 1


def test_devices_are_filtered_by_family_and_chips(bare: Shell) -> None:
    def names(flags: str) -> list[str]:
        return [device["name"] for device in bare.xpk(f"devices list --output json {flags}").json]

    assert names("--family V5E --chips 16") == ["v5litepod-16", "v5litepod-4x4"]
    assert names("--family l4 --min-chips 2 --max-chips 4") == ["l4-2", "l4-4"]
    assert names("--family cpu --chips 96") == ["m1-megamem-96-1"]
    assert names("--family tpu --chips 3") == []
    rows = [row.split() for row in bare.xpk("devices list --family v6e --chips 1").out.splitlines()]
    assert rows[1] == ["v6e-1", "TPU", "v6e-1", "1x1", "1", "1", "ct6e-standard-1t", "32", "2.70", "us-east5"]


def test_a_device_is_shown_with_its_other_names_and_shapes(bare: Shell) -> None:
    facts = dict(re.split(" {3,}", row) for row in bare.xpk("devices show V5P-512").out.splitlines())
    assert (facts["Also called"], facts["Same device type"], facts["VMs"]) == ("v5p-4x8x8", "v5p-4x4x16", "64")
    assert bare.xpk("devices show v5p-512 --output json").json["topology"] == "4x8x8"
