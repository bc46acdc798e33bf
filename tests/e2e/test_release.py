"""What the last release has stored opens whole, and the commands of its manual still work."""

import copy
import re

from clusters import claims_of
from harness import eventually
from pages import as_a_reader, type_page

HARDWARE = "--cluster demo --tpu-type v5p-16 --num-slices 2"
SUBMIT = f"workload create {HARDWARE} --docker-image lab.invalid/i --command true --workload"
ATTACH = "storage attach data --cluster demo --type gcsfuse --size 1 --mount-point /d --readonly true --auto-mount true"
READS = ("workload list", "workload describe train", "storage list", "job ls")


def released(shell, release):
    """The same shell, with the release as its xpk."""
    old = copy.copy(shell)
    old.binary = release / "build/xpk"
    return old


def assert_holds(new, old, path=""):
    """All that a program found in the old document is in the new one."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key], f"{path}/{key}")
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair, path)
    elif not path.endswith(("/advice", "/explanation")):  # Those are for people.
        assert new == old, path


def test_its_settings_open(bare, release):
    old = released(bare, release)
    for setting in ("project-id my-project", "zone us-east5-a", "cluster-name demo", "batch-image 'a:1'"):
        old.xpk(f"config set {setting}")
    assert bare.xpk("config list --output json").json == old.xpk("config list --output json").json
    assert "gke_my-project_us-east5_demo" in bare.xpk("workload list --dry-run").out


def test_its_specs_open(bare, release):
    old = released(bare, release)
    specs = sorted((release / "docs/examples").glob("*.yaml"))
    for index, line in enumerate([f"cluster create {HARDWARE} --spot", f"{SUBMIT} a --env A=007 --env B=", ATTACH]):
        specs.append(bare.folder / f"{index}.yaml")
        specs[-1].write_text(old.xpk(f"{line} --print-spec").out)
    for spec in specs:
        command = re.search(r'^xpk: "?([a-z -]+)', spec.read_text(), re.MULTILINE)[1]
        printed = [shell.xpk(f"{command} --print-spec --file", spec).out for shell in (bare, old)]
        assert printed[0] == printed[1]
        bare.xpk(f"{command} --dry-run --file", spec)


def test_its_local_cluster_opens_and_restarts(machine, release):
    old = released(machine, release)
    (machine.folder / "job.sh").write_text("true\n")
    for line in (f"cluster create {HARDWARE}", ATTACH, "batch job.sh --cluster demo", f"{SUBMIT} train"):
        old.xpk(f"{line} --local")
    lines = [f"{line} --local --cluster demo --output json" for line in READS]
    before = [old.xpk(line).json for line in lines]
    assert_holds([machine.xpk(line).json for line in lines], before)

    machine.close()
    eventually(lambda: not machine.processes())
    machine.xpk(f"cluster create {HARDWARE} --local")
    assert_holds([machine.xpk(line).json for line in lines], before)
    machine.xpk("workload delete train --local --cluster demo")
    assert "placed 4 of 4 pods" in machine.xpk(f"{SUBMIT} next --local").out
    machine.xpk("cluster delete --local --cluster demo --force")
    assert machine.processes() == {}


def test_its_cluster_on_gke_opens_and_loses_nothing(lab, release):
    old = released(lab, release)
    create = f"cluster create {HARDWARE} --spot"
    for line in (create, ATTACH, f"{SUBMIT} train"):
        old.xpk(line)
    eventually(lambda: old.xpk("workload describe train --cluster demo --output json").json["queue"])
    lab.place("train")
    lines = [f"{line} --cluster demo --output json" for line in READS]
    before, claims = [old.xpk(line).json for line in lines], claims_of(lab, "demo")
    assert_holds([lab.xpk(line).json for line in lines], before)

    lab.xpk("doctor --cluster demo")
    assert " 0 to destroy" in lab.xpk(f"{create} --preview").out
    lab.xpk(create)
    assert claims_of(lab, "demo") == claims
    assert_holds([lab.xpk(line).json for line in lines], before)
    lab.xpk(f"{SUBMIT} next")
    assert "data-pvc" in lab.kubectl("get jobset next --output=json").out


def test_the_commands_of_its_manual_work(bare, release):
    reader = as_a_reader(bare, release / "docs")
    pages = [release / "README.md", *sorted((release / "docs").glob("*.md"))]
    assert sum(len(list(type_page(reader, page))) for page in pages) > 100


def test_each_command_still_takes_the_flags_of_its_help(bare, release):
    commands = re.findall(r"^## xpk (.*)", (release / "docs/reference.md").read_text(), re.MULTILINE)
    assert commands
    for command in commands:
        new, old = (
            set(re.findall(r"(?<![\w-])--[a-z][\w-]+", shell.xpk(f"{command} --help").out))
            for shell in (bare, released(bare, release))
        )
        assert old - new == set(), command
