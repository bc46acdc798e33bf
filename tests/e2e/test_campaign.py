"""A command is spoiled at each of its steps in turn and run again. It must end where an undisturbed run does."""

import copy
import random
import re
import signal
from dataclasses import dataclass

import pytest

from fake_cloud import FakeCloud
from saboteur import ANSWER_LOST, KILLED_AFTER, KILLED_BEFORE, REFUSED, Saboteur, garbled

CLUSTER = "cluster create --spot --cluster"
TPUS = f"{CLUSTER} demo --tpu-type v5p-16 --num-slices 2"
GPUS = f"{CLUSTER} demo --device-type h100-80gb-8"
POOL = "pool add --cluster demo --tpu-type v6e-16 --spot"
FAILOVER = f"{TPUS} --fallback-zones us-east5-b,us-east1-d"
STOP = "cluster stop --cluster demo"
TEAM = "team set a --cluster demo --quota v5p-16=8 --member user:a@example.com"
SUBMIT = "workload create --cluster demo --tpu-type v5p-16 --docker-image trainer:1 --workload"
MOUNT = "data --cluster demo --size 1024 --mount-point /data --readonly false --auto-mount true --type"
GARBAGE = ["", "<html>Sign in</html>", "{}", "[]", '{"items": 7}', '[{"name": 7}]', '{"items": [{"metadata": {"na']


@dataclass
class Scenario:
    before: list[str]
    line: str
    may_find_it_done: str = ""  # What the second run may say, and exit 1 with, if the first got through.
    sold_out: tuple[str, ...] = ()
    spoils: str = ""  # A pattern for the calls that no other scenario covers.


SCENARIOS = {
    "cluster create": Scenario([f"{CLUSTER} demo-2 --tpu-type v5p-16"], TPUS),
    "cluster create, with networks": Scenario([], GPUS),
    "cluster change": Scenario([TPUS], f"{CLUSTER} demo --tpu-type v6e-16 --force"),
    "cluster delete": Scenario(
        [f"{CLUSTER} demo-2 --device-type h100-80gb-8", GPUS], "cluster delete --cluster demo", "has no cluster demo"
    ),
    "failover": Scenario([], FAILOVER, sold_out=("us-east5-a", "us-east5-b"), spoils="^gcloud|--raw=/api/"),
    "cluster stop": Scenario([TPUS, POOL, TEAM], f"{STOP} --force"),
    "cluster start": Scenario([TPUS, POOL, TEAM, f"{STOP} --force"], "cluster start --cluster demo"),
    "cluster upgrade": Scenario([TPUS], "cluster upgrade --cluster demo"),
    "pool add": Scenario([TPUS, TEAM], POOL),
    "pool remove": Scenario([TPUS, POOL], "pool remove v6e-16 --cluster demo --force", "has no pool v6e-16"),
    "team set": Scenario([TPUS], TEAM),
    "workload replace": Scenario(
        [TPUS, f"{SUBMIT} train-2 --command other", f"{SUBMIT} train --command old"],
        f"{SUBMIT} train --command new --force",
    ),
    "storage attach": Scenario([TPUS], f"storage attach {MOUNT} gcsfuse"),
    "storage create": Scenario([TPUS], f"storage create {MOUNT} gcpfilestore --vol share", "instance data exists"),
}


class Stage:
    """A fake cloud that can be put back as it was after some commands."""

    def __init__(self, saboteur, lines):
        self.saboteur = saboteur
        for line in lines:
            result = saboteur.run(line)
            assert result.code == 0, result.err
        self._start = copy.deepcopy(saboteur.backend)
        self._kubeconfig = self._start.kubeconfig.read_text()

    def run_afresh(self, line, plan=None):
        self.saboteur.backend = copy.deepcopy(self._start)
        self._start.kubeconfig.write_text(self._kubeconfig)
        return self.saboteur.run(line, plan)

    def state(self):
        return self.saboteur.backend.state()


@pytest.fixture
def saboteur(bare):
    bare.env |= {"XPK_PROJECT": "p", "XPK_ZONE": "us-east5-a", "KUBECONFIG": str(bare.home / "kubeconfig")}
    (bare.home / "kubeconfig").touch()
    with Saboteur(bare, FakeCloud(bare.home / "kubeconfig")) as saboteur:
        yield saboteur


def garbage_for(step):
    """Not the call's own way of saying "none", which no program could tell from the truth."""
    call = step[0]
    none = "" if "--ignore-not-found" in call else "[]" if call.startswith("gcloud") and " list " in call else None
    return [garbled(text) for text in GARBAGE if text != none]


def ends_clearly(result):
    if result.code == 1:
        return "error: " in result.err and "json.exception" not in result.err and "std::" not in result.err
    return result.code in (0, -signal.SIGKILL)


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_step_can_be_spoiled(saboteur, name):
    scenario, chance = SCENARIOS[name], random.Random(name)
    saboteur.backend.sold_out = set(scenario.sold_out)
    stage = Stage(saboteur, scenario.before)
    untouched = stage.state()
    assert stage.run_afresh(scenario.line).code == 0
    goal, steps = stage.state(), sorted(step for step in saboteur.steps if re.search(scenario.spoils, step[0]))
    assert goal != untouched
    assert len(steps) >= 5

    for step in steps:
        for harm in (
            REFUSED,
            ANSWER_LOST,
            chance.choice([KILLED_BEFORE, KILLED_AFTER]),
            chance.choice(garbage_for(step)),
        ):
            first = stage.run_afresh(scenario.line, {step: harm})
            story = f"{harm.name}: {step}\n{first.err}"
            assert ends_clearly(first), story
            if first.code != 0:
                second = saboteur.run(scenario.line)
                story += f"and then\n{second.err}"
                found_it_done = scenario.may_find_it_done and scenario.may_find_it_done in second.err
                assert second.code == 0 or found_it_done, story
            assert stage.state() ^ goal == set(), story


@pytest.mark.parametrize(
    "line",
    [
        "cluster delete --cluster demo",
        STOP,
        f"{SUBMIT} train --command new",
        f"{CLUSTER} demo --tpu-type v5p-16 --num-slices 1",
    ],
)
def test_no_failed_or_garbled_read_stands_in_for_consent(saboteur, line):
    stage = Stage(saboteur, [TPUS, f"{SUBMIT} train --command old"])
    untouched = stage.state()
    assert "--force" in stage.run_afresh(line).err
    for step in sorted(saboteur.steps):
        for harm in (REFUSED, *garbage_for(step)):
            result = stage.run_afresh(line, {step: harm})
            assert (result.code, ends_clearly(result), stage.state()) == (1, True, untouched), (harm, step, result.err)


def test_warnings_of_the_programs_change_nothing(saboteur):
    stage = Stage(saboteur, [TPUS])
    line = SCENARIOS["cluster change"].line
    quiet, goal = stage.run_afresh(line), stage.state()
    saboteur.chatter = "WARNING: NOT_FOUND is deprecated\nWarning: (Forbidden) soon\nW0101 00:00:00.000 retrying\n"
    assert (stage.run_afresh(line).out, stage.state()) == (quiet.out, goal)
