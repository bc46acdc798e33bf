"""Upstream's flags have upstream's defaults, and none is ignored without a word."""

import json
import re

import pytest

PLACE = "--cluster demo --project p --zone us-east5-a"
CLUSTER = f"{PLACE} --tpu-type v5p-16 --spot"
WORKLOAD = f"{PLACE} --workload w --tpu-type v5p-16 --command true"
MOUNT = f"data {PLACE} --size 1024 --mount-point /data --readonly false"
LINES = {
    "cluster create": CLUSTER,
    "cluster create-pathways": CLUSTER,
    "cluster create-ray": f"{CLUSTER} --ray-version 2.46.0",
    "cluster adapt": CLUSTER,
    "cluster cacheimage": f"{PLACE} --tpu-type v5p-16 --docker-image trainer:1",
    "workload create": WORKLOAD,
    "workload create-pathways": WORKLOAD,
    "workload list": PLACE,
    "storage attach": f"{MOUNT} --type gcsfuse --auto-mount true",
    "storage create": f"{MOUNT} --type gcpfilestore --vol share",
}
# These say how to run, or matter only once something has been read or has failed.
NOT_IN_A_PLAN = {"--dry-run", "--quiet", "--force", "--sandbox-kubeconfig", "--skip-validation"}
NOT_IN_A_PLAN |= {"--ignore-nodepool-creation-errors"}
# It repeats the flags, and so is no proof that one has an effect.
RECORDED_SPEC = re.compile(r"^( *)xpk\.google\.com/spec:.*\n(\1 .*\n)*", re.MULTILINE)


def flags_of(records, command):
    flags = json.loads((records / "parity/flags.json").read_text())[command]["flags"]
    return [flag for flag in flags if "1.13" in flag["versions"] and flag["name"] not in LINES[command].split()]


def outcome(shell, command, *more):
    result = shell.xpk(f"{command} {LINES[command]} --dry-run", *more, code=None)
    return result.code, RECORDED_SPEC.sub("", result.out), result.err


@pytest.mark.parametrize("command", LINES)
def test_giving_a_default_changes_nothing(bare, records, command):
    plain = outcome(bare, command)[:2]
    assert plain[0] == 0
    flags = [flag for flag in flags_of(records, command) if "default" in flag and flag["kind"] != "bool"]
    assert flags
    assert [flag for flag in flags if outcome(bare, command, f"{flag['name']}={flag['default']}")[:2] != plain] == []


@pytest.mark.parametrize("command", [command for command in LINES if "create" in command or "adapt" in command])
def test_another_value_changes_the_plan_or_gets_a_message(bare, records, command):
    def changed(flag):
        if flag.get("takes_value"):
            return f"{flag['name']}={not flag.get('default')}"
        if flag["kind"] == "bool":
            return flag["negation"] if flag.get("default") else flag["name"]
        others = [choice for choice in flag.get("choices", []) if choice != flag.get("default")]
        return f"{flag['name']}={others[0] if others else 3 if flag['kind'] == 'int' else 'other'}"

    plain = outcome(bare, command)
    words = [
        changed(flag)
        for flag in flags_of(records, command)
        if flag["name"] not in {*NOT_IN_A_PLAN, "--project-number", "--output-manifest-file"}
    ]
    assert [word for word in words if outcome(bare, command, word) == plain] == []
