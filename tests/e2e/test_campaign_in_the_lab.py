"""A sample of the campaign, with real gcloud, kubectl and Kubernetes behind the saboteur."""

import random
import signal

import pytest

from clusters import claims_of, cluster_in, statuses_of
from harness import Shell
from jobs import CREATE, READY_IMAGE
from saboteur import ANSWER_LOST, KILLED_AFTER, Saboteur

CLUSTER = "cluster create --cluster demo --tpu-type v5p-16 --num-slices 2 --spot"
ATTACH = "storage attach data --cluster demo --type gcsfuse --size 1 --mount-point /d --readonly true --auto-mount true"


class Strike(dict):
    """A plan that spoils the first call which has these words."""

    def __init__(self, words, harm):
        self.words, self.harm = set(words.split()), harm

    def __bool__(self):
        return True

    def get(self, step):
        if not self.words <= set(step[0].split()):
            return None
        harm, self.harm = self.harm, None
        return harm


@pytest.fixture
def saboteur(lab, tmp_path):
    shell = Shell(lab.binary, lab.folder, lab.env | {"PATH": str(tmp_path)})
    with Saboteur(shell, lambda argv, given: Shell.run(lab, *argv, stdin=given, code=None)) as saboteur:
        yield saboteur


def test_a_cluster_is_made_used_and_deleted_though_every_command_is_spoiled(lab, saboteur):
    chance = random.Random(1)

    def spoil_and_repeat(line, *calls):
        for words in calls:
            spoiled = saboteur.run(line, Strike(words, chance.choice([KILLED_AFTER, ANSWER_LOST])))
            assert spoiled.code in (1, -signal.SIGKILL), (words, spoiled.err)
        return lab.xpk(line, code=None)

    assert spoil_and_repeat(CLUSTER, "clusters create", "apply --server-side", "scale").code == 0
    assert statuses_of(lab, "demo") == {"demo-np-0": "RUNNING", "demo-np-1": "RUNNING"}
    assert claims_of(lab, "demo") == ({"v5p-16": "4"}, 16)
    assert "needs no change" in lab.xpk(CLUSTER).out

    submit = f"{CREATE} {READY_IMAGE} --force --workload"
    for name in ("train", "train-2"):
        lab.xpk(f"{submit} {name}")
    bystander = lab.get("jobset train-2")["metadata"]["uid"]
    assert spoil_and_repeat(f"{submit} train --max-restarts 7", "delete").code == 0
    assert lab.get("jobset train")["spec"]["failurePolicy"]["maxRestarts"] == 7
    assert lab.get("jobset train-2")["metadata"]["uid"] == bystander

    assert spoil_and_repeat(ATTACH, "clusters update", "apply").code == 0
    assert lab.names("storages,pv,pvc") == ["data", "data-pv", "data-pvc"]

    assert "has no cluster demo" in spoil_and_repeat("cluster delete --cluster demo --force", "clusters delete").err
    assert cluster_in(lab, "demo") is None
