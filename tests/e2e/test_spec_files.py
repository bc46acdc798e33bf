"""--file and --print-spec."""

import json

import jsonschema
import pytest
import yaml

from harness import ROOT

SCHEMA = jsonschema.Draft7Validator(json.loads((ROOT / "docs/spec.schema.json").read_text()))
SPEC = """\
xpk: workload create
cluster: demo
workload: train
tpu-type: v5p-8
docker-image: trainer:1
command: python3 train.py
"""
FLAGS = "--cluster demo --workload train --tpu-type v5p-8 --docker-image trainer:1 --command 'python3 train.py'"


def run(shell, text, flags="--dry-run", command="workload create", **options):
    (shell.folder / "spec.yaml").write_bytes(text.encode())
    return shell.xpk(f"{command} --file spec.yaml {flags}", **options)


def merged(shell, text, flags, **options):
    return run(shell, text, f"{flags} --print-spec --output json", **options).json


@pytest.mark.parametrize("file", sorted((ROOT / "docs/examples").glob("*.yaml")), ids=lambda file: file.name)
def test_an_example_fits_the_schema_and_makes_a_plan(bare, file):
    spec = yaml.safe_load(file.read_text())
    SCHEMA.validate(spec)
    assert bare.xpk(f"{spec['xpk']} --dry-run --output json --file", file).json["steps"]


def test_real_command_lines_and_their_specs_make_the_same_plans(bare, records):
    cases = [json.loads(line)["args"] for line in (records / "usage/commands.jsonl").read_text().splitlines()]
    cases = [args for args in cases if args[1:] and args[1].startswith(("create", "attach", "adapt"))]
    assert len(cases) > 30
    for args in cases:
        spec = bare.xpk("", *args, "--print-spec").out
        SCHEMA.validate(yaml.safe_load(spec))
        assert run(bare, spec, command=" ".join(args[:2])).out == bare.xpk("", *args, "--dry-run").out, args


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SPEC.replace("\n", "\r\n"),
        "---\n# A comment\n\n" + SPEC.replace(": ", " :   ").replace("\n", "  \n\n") + "...\n",
        SPEC.replace("tpu-type", "TPU_Type").replace("docker-image", "--docker-image").replace("xpk: w", "Xpk: W"),
        json.dumps(yaml.safe_load(SPEC)),
        SPEC.partition("\n")[2],
    ],
)
def test_a_spec_may_be_saved_or_typed_in_any_usual_way(bare, text):
    assert run(bare, text).out == bare.xpk(f"workload create {FLAGS} --dry-run").out


def test_values_are_the_text_that_was_written_and_keep_their_order(bare):
    text = SPEC + "env: {Z: True, Y: 1.10, X: 007, W: no, V: '', U: 1e3, T: $(Z)}\n"
    assert merged(bare, text, "")["env"] == ["Z=True", "Y=1.10", "X=007", "W=no", "V=", "U=1e3", "T=$(Z)"]


def test_flags_override_the_spec(bare):
    text = SPEC + "spot: true\nenable-debug-logs: true\nproject: p\nenv: [A=1, B=2]\nstorage: [old]\n"
    flags = "--device-type l4-1 --script-dir . --on-demand --no-enable-debug-logs --project= --env A=3 --storage new"
    assert merged(bare, text, f"{flags} --workload other") == {
        "xpk": "workload create",
        "cluster": "demo",
        "project": "p",
        "workload": "other",
        "command": "python3 train.py",
        "device-type": "l4-1",
        "script-dir": ".",
        "on-demand": True,
        "enable-debug-logs": False,
        "env": ["A=3", "B=2"],
        "storage": ["new"],
    }


def test_a_path_starts_at_the_spec_and_a_spec_can_be_piped(bare):
    (bare.folder / "jobs").mkdir()
    (bare.folder / "jobs/run.env").write_text("STEPS=7\n")
    (bare.folder / "jobs/spec.yaml").write_text(SPEC + "env-file: run.env\n")
    plan = bare.xpk("workload create --file jobs/spec.yaml --dry-run").out
    assert "STEPS" in plan
    assert bare.xpk("workload create --file - --dry-run", stdin=SPEC + "env-file: jobs/run.env\n").out == plan


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("num-slice: 2", "line 7: unknown key num-slice\n  The nearest known key is num-slices."),
        ("restarts: 2", "The nearest known key is max-restarts."),
        ("force: true", "line 7: force has no place in a spec"),
        ("spot: yes", "line 7: spot cannot be 'yes'"),
        ("priority: top", "line 7: priority cannot be 'top'"),
        ("num-slices: [1, 2]", "line 7: num-slices takes one value"),
        ("num-slices:", "line 7: num-slices lacks a value"),
        ("storage: {a: b}", "line 7: storage takes a list"),
        ("env: [A: 1]", "line 7: env is nested too deeply"),
        ("Cluster: other", "line 7: Cluster is given twice"),
        ("cluster: other", "line 7: cluster is given twice"),
        ('queue: "a\\0b"', "line 7: an escape gives a character"),
        ("---\nqueue: q", "line 8: a second document"),
    ],
)
def test_a_bad_line_is_named(bare, line, complaint):
    result = run(bare, f"{SPEC}{line}\n", code=2)
    assert complaint in result.err
    assert result.out == ""


def test_a_file_that_is_no_spec_of_the_command_is_refused(bare):
    assert "this is a spec for `xpk workload create`" in run(bare, SPEC, command="cluster create", code=2).err
    assert "has no keys" in run(bare, "# nothing\n", code=2).err
    assert "nowhere.yaml" in bare.xpk("workload create --file nowhere.yaml", code=2).err
    assert "--file is empty" in bare.xpk(f"workload create {FLAGS} --file=", code=2).err
    assert not SCHEMA.is_valid({"xpk": "workload create", "num-slice": 2})
