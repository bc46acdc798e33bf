"""Seeded properties: a user's text either arrives byte for byte through real kubectl, or is refused."""

import json
import os
import random
import re

import pytest
import yaml

pytestmark = pytest.mark.records

PIECES = [
    *"\n\r\t \"'\\`$#:&*!|>%@{}[],?-=~;<\x01\x1b\x7f\x85\xa0\u2028\ufeff\ufffd\U0001f600é",
    *("$$", "$(", ")", "$(JOBSET_NAME)", "$(NOPE)", "$$(JOBSET_NAME)", "---", "...", "EOF", "\nEOF\n", ": ", " #"),
    *("null", "true", "no", "on", "y", "007", "1e3", "0x1F", "1_000", "1:30", ".inf", "<<", "2026-01-01", "a", "Z"),
]
NOT_UTF8 = [os.fsdecode(sequence) for sequence in (b"\xff", b"\xc0\xaf", b"\xed\xa0\x80", b"\xe2\x82")]
NONCHARACTERS = ["\uffff", "\ufdd0", "\U0001fffe"]  # yaml-cpp would replace them.


def text_from(chance):
    return "".join(chance.choices(PIECES, k=chance.choice([1, 1, 2, 4, 12])))


def expanded(text):
    """As the kubelet would: $$ is $, and $(NAME) stays unless the container has that variable."""
    return re.sub(r"\$\$|\$\([^)]*\)", lambda found: {"$$": "$", "$(JOBSET_NAME)": "w"}.get(found[0], found[0]), text)


def intended(text):
    """All is literal but for the reference to a variable, which $$ before it escapes."""
    return re.sub(r"\$\$|\$\([^)]*\)", lambda found: "w" if found[0] == "$(JOBSET_NAME)" else found[0], text)


def container_in(jobset):
    return jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0]


def test_text_arrives_or_is_refused(machine):
    chance = random.Random(11)
    machine.xpk("cluster create --local --cluster demo --tpu-type v5p-8")
    submit = "workload create --local --cluster demo --tpu-type v5p-8 --docker-image i --force"

    for _ in range(8):
        command = "x" + text_from(chance) if chance.random() < 0.5 else text_from(chance) + "x"
        values = {f"V{number}": text_from(chance) for number in range(150)}
        flags = [f"--command={command}", *(f"--env={name}={value}" for name, value in values.items())]
        (machine.folder / "spec.yaml").write_text(machine.xpk(f"{submit} --print-spec", *flags).out)
        machine.xpk(f"{submit} --workload w --output-manifest-file saved.yaml", *flags)
        stored = container_in(machine.kubectl("get jobset w --output=json").json)
        arrived = {entry["name"]: expanded(entry["value"]) for entry in stored["env"] if entry["name"] in values}
        assert arrived == {name: intended(value) for name, value in values.items()}
        assert expanded(stored["command"][4]) == intended(command)

        assert (
            container_in(machine.kubectl("create --dry-run=client --output=json --filename=saved.yaml").json) == stored
        )
        from_spec = machine.xpk("workload create --file spec.yaml --workload w --dry-run --output yaml").out
        assert container_in(next(yaml.safe_load_all(from_spec))) == stored

    for bad in NOT_UTF8 + NONCHARACTERS:
        for flag in ("--command=a", "--env=A=", "--workload=w", "--docker-name=c", "--queue=q", "--namespace=n"):
            machine.xpk(f"{submit} --workload w --command true", flag + bad, code=2)

    accepted = 0
    for _ in range(60):
        name = "".join(
            chance.choices(
                ["a", "no", "y", "1e3", "0", "-", "-", ".", "A", "_", " ", "é", "x" * 19], k=chance.randint(1, 3)
            )
        )
        result = machine.xpk(f"{submit} --command true --dry-run --output yaml", f"--workload={name}", code=None)
        assert result.code in (0, 2)
        if result.code == 0:
            accepted += 1
            first = result.out.partition("\n---\n")[0]
            judged = machine.kubectl("create --dry-run=server --output=json --filename=-", stdin=first)
            assert json.loads(judged.out)["metadata"]["name"] == name
    assert accepted >= 5
