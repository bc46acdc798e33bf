"""xpk's main job from start to end, and what it costs in gcloud processes."""

import re
import signal
from collections.abc import Callable

from harness import Lab, eventually

HARDWARE = "--cluster demo --tpu-type v5p-128 --num-slices 2"
CREATE_CLUSTER = f"cluster create {HARDWARE} --spot"


def test_a_cluster_is_created_runs_a_workload_and_is_deleted(start_lab: Callable[..., Lab]) -> None:
    lab = start_lab(warm=False)  # Here each gcloud starts as it does for a user.
    assert len(lab.xpk(CREATE_CLUSTER).calls_of("gcloud")) <= 8
    assert len(lab.xpk(CREATE_CLUSTER).calls_of("gcloud")) <= 3

    created = lab.xpk(
        f"workload create {HARDWARE} --workload train --docker-image lab.invalid/trainer:1 --command 'python3 train.py'"
    )
    assert "[XPK] Follow your workload here: https://console.cloud.google.com/" in created.out
    assert lab.place("train") == "placed 32 of 32 pods\n"

    listed = lab.xpk("workload list --cluster demo")
    (row,) = (re.split(" {3,}", line) for line in listed.out.splitlines()[1:])
    assert [row[0], *row[2:7]] == ["train", "medium", "32", "32", "<none>", "running"]

    deleted = lab.xpk("workload delete --cluster demo --workload train")
    assert "train" not in lab.xpk("workload list --cluster demo").out
    assert lab.names("jobsets") == []
    assert [result.calls_of("gcloud") for result in (created, listed, deleted)] == [[], [], []]

    lab.xpk("cluster delete --cluster demo --force")
    assert not lab.state()["clusters"]
    assert lab.state()["unknownRoutes"] == []


def test_ctrl_c_names_the_cloud_operations_that_go_on(start_lab: Callable[..., Lab]) -> None:
    lab = start_lab("--pool-seconds=600")
    with lab.spawn(lab.binary, *CREATE_CLUSTER.split()) as process:
        eventually(lambda: any("operations" in argv for argv in lab.calls()), seconds=120)
        process.send_signal(signal.SIGINT)
        err = process.communicate()[1]
    assert process.returncode == 130
    assert sorted(re.findall(r"Create node pool (\S+) \(operation-", err)) == ["demo-np-0", "demo-np-1"]
    assert "Run the same command again to finish." in err
