"""`workload describe`, `suspend` and `resume`, `info` and `inspector`, with both of Kueue's API versions."""

import json
import re
import stat
from collections.abc import Callable
from pathlib import Path

import pytest

from harness import Lab, eventually
from jobs import CREATE, READY_IMAGE, Job, condition, set_status

pytestmark = pytest.mark.records

OLD_KUEUE = "https://github.com/kubernetes-sigs/kueue/releases/download/v0.12.2/manifests.yaml"
JOBSET = "https://github.com/kubernetes-sigs/jobset/releases/download/v0.8.0/manifests.yaml"


def describe(lab: Lab, name: str) -> dict:
    return lab.xpk(f"workload describe {name} --cluster demo --output json").json


def test_a_waiting_workload_has_a_place_a_cause_and_someone_who_holds_its_quota(demo: Lab) -> None:
    Job.start(demo, "big", "--num-slices 2")
    Job.submit(demo, "first")
    Job.submit(demo, "urgent", "--priority high")

    assert describe(demo, "urgent")["queue"]["position"] == 1
    text = demo.xpk("workload describe first --cluster demo").out
    for row in (
        "Why: +Other workloads hold the quota that it needs.",
        "Message: .*insufficient unused quota",
        "Queue: +2 of 2 in multislice-queue",
        "Needs: +8 google.com/tpu",
        "Quota: +16 google.com/tpu",
        "Can fit: +yes",
        "Held by: +big: 16 google.com/tpu, priority medium",
    ):
        assert re.search(f"^{row}", text, re.MULTILINE), text


def test_a_stuck_workload_names_what_stops_its_pods(demo: Lab) -> None:
    job = Job.start(demo, "pull")
    assert describe(demo, "pull")["cause"] == "running"
    waiting = {"reason": "ImagePullBackOff", "message": 'Back-off pulling image "trainer:1"'}
    job.set_container(job.pods[1], "Running", {"waiting": waiting})
    described = describe(demo, "pull")
    assert (described["cause"], described["stuck"]) == ("image_pull", [waiting | {"pods": 1, "first_pod": job.pods[1]}])

    # The real scheduler and the real Job controller give these reasons.
    pod = "/spec/replicatedJobs/0/template/spec/template/spec"
    for name, path, value, cause, words in (
        ("nowhere", "nodeSelector/disk", "gold", "unschedulable", "didn't match Pod's node affinity/selector"),
        ("refused", "serviceAccountName", "nobody", "creation_failed", 'serviceaccount "nobody" not found'),
    ):
        (demo.folder / "patch").write_text(json.dumps([{"op": "add", "path": f"{pod}/{path}", "value": value}]))
        job = Job.submit(demo, name, "--patch patch")
        demo.place(name, "--timeout=1", code=1)
        admitted = [condition("QuotaReserved", "QuotaReserved"), condition("Admitted", "Admitted")]
        set_status(demo, job.record_name, {"conditions": admitted})
        eventually(lambda name=name, cause=cause: describe(demo, name)["cause"] == cause)
        assert words in demo.xpk(f"workload describe {name} --cluster demo").out


def test_a_failed_workload_names_its_first_failure_and_its_restarts(demo: Lab) -> None:
    job = Job.start(demo, "train", "--max-restarts 3")
    pod = job.pods[1]
    job.set_container(pod, "Failed", {"terminated": {"exitCode": 137, "reason": "OOMKilled"}})
    job.end(succeeded=False)
    set_status(demo, "jobset/train", {"restarts": 2})

    text = demo.xpk("workload describe train --cluster demo").out

    assert re.search(rf"First failure: +pod {pod} on gke-\S+: jax-tpu exited with code 137 \(OOMKilled\)", text)
    assert "xpk workload logs train --slice 0 --worker 1" in text
    assert re.search("Restarts: +2 of 3", text)


def test_a_workload_is_suspended_and_resumed_without_being_submitted_again(demo: Lab) -> None:
    job, other = Job.start(demo, "train"), Job.submit(demo, "train-2")
    jobset = demo.get("jobset train")
    suspend, resume = (f"workload {verb} train --cluster demo" for verb in ("suspend", "resume"))

    assert demo.xpk(f"{suspend} --preview").out.startswith("~ Suspend workload train\n")
    assert demo.xpk(f"{suspend} --output json").json["changed"]
    assert (job.record["spec"]["active"], other.record["spec"]["active"]) == (False, True)
    assert describe(demo, "train")["state"] == "suspended"
    assert demo.xpk(suspend).out == "Workload train is suspended already.\n"
    demo.xpk(resume)
    assert job.record["spec"]["active"]
    assert demo.get("jobset train") == jobset

    job.end()
    assert "cannot suspend workload train: it has succeeded" in demo.xpk(suspend, code=1).err


def test_info_shows_what_is_reserved_of_each_quota(demo: Lab) -> None:
    reserved = [{"name": "2xv5p-16", "resources": [{"name": "google.com/tpu", "total": "8"}]}]
    set_status(demo, "clusterqueue/cluster-queue", {"admittedWorkloads": 1, "flavorsReservation": reserved})

    result = demo.xpk("info --cluster demo")

    header = ["QUEUE", "ADMITTED_WORKLOADS", "PENDING_WORKLOADS", "2xv5p-16:google.com/tpu"]
    assert [line.split() for line in result.out.splitlines()] == [
        *(["Local", "Queues", "usage"], header, ["multislice-queue", "0", "0", "0/16"], []),
        *(["Cluster", "Queues", "usage"], header, ["cluster-queue", "1", "0", "8/16"]),
    ]
    assert result.calls_of("gcloud") == []
    assert list(demo.xpk("info --cluster demo --clusterqueue --output json").json) == ["cluster_queues"]
    assert demo.xpk("info --cluster demo --localqueue --namespace other --output json").json == {"local_queues": []}
    demo.xpk("info --cluster demo --localqueue --clusterqueue", code=2)


def test_the_inspector_saves_a_private_report_without_secrets(demo: Lab) -> None:
    Job.submit(demo, "train", "--env DATABASE=opensesame --command 'WANDB_API_KEY=opensesame python3 fit.py'")
    Job.submit(demo, "train-2", "--command 'python3 other.py'")
    demo.xpk(f"{CREATE} --workload grid {READY_IMAGE} --sweep DATABASE=opensesame,other")
    (controller,) = demo.names("pods -n kueue-system")
    demo.print_in(controller, "reconciled with token=opensesame", container="manager", namespace="kueue-system")

    result = demo.xpk("inspector --cluster demo --workload train --print-to-terminal")

    path = Path(result.out.split()[-1])
    report = path.read_text()
    assert (stat.S_IMODE(path.stat().st_mode), result.out.startswith(report)) == (0o600, True)
    assert re.search(r"^demo-np-1 +2 +2$", report, re.MULTILINE)
    for part in ("reconciled with token=***", "python3 fit.py", "Other workloads hold the quota", "iam-admin/quotas"):
        assert part in report
    assert "opensesame" not in report
    assert "other.py" not in report
    of_a_member = demo.xpk("inspector --cluster demo --workload grid-0 --print-to-terminal").out
    assert "grid, of 2 members" in of_a_member
    assert "opensesame" not in of_a_member


def test_the_inspector_records_a_failure_and_goes_on(demo: Lab) -> None:
    with demo.fault("403", method="GET", path="clusters$|dashboards$", count=2):
        result = demo.xpk("inspector --cluster demo --workload absent --output json", code=1).json
    failed = [section["title"] for section in result["sections"] if section["failed"]]
    assert failed == ["The cluster and its node pools", "Workload absent"]
    assert "FAILED: cluster demo has no workload absent" in Path(result["path"]).read_text()


def test_a_kueue_that_serves_only_v1beta1_is_read_too(start_lab: Callable[..., Lab]) -> None:
    lab = start_lab()
    lab.env["KUBECONFIG"] = lab.env["LAB_KUBECONFIG"]
    lab.kubectl(f"apply --server-side -f {JOBSET} -f {OLD_KUEUE}")
    lab.kubectl("wait --for=condition=Established crds --all")
    quota = {"name": "v5p", "resources": [{"name": "google.com/tpu", "nominalQuota": 4}]}
    specs = {
        ("ClusterQueue", "shared"): {"resourceGroups": [{"coveredResources": ["google.com/tpu"], "flavors": [quota]}]},
        ("LocalQueue", "multislice-queue"): {"clusterQueue": "shared"},
    }
    for (kind, name), spec in specs.items():
        queue = {"apiVersion": "kueue.x-k8s.io/v1beta1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        lab.kubectl("create -f -", stdin=json.dumps(queue))

    lab.xpk(f"{CREATE} {READY_IMAGE} --context lab --workload train")
    lab.xpk("workload suspend train --context lab")
    assert "is suspended" in lab.xpk("workload wait train --context lab --timeout 1", code=124).err
    lab.xpk("workload resume train --context lab")

    job = Job(lab, "train")
    set_status(lab, job.record_name, {"conditions": []})
    described = lab.xpk("workload describe train --context lab --output json").json
    assert (described["priority"], described["cause"], described["queue"]["can_fit"]) == ("medium", "over_quota", False)
    assert "0/4" in lab.xpk("info --context lab").out
