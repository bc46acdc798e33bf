"""Workloads, batch jobs and shells on a local cluster whose pods run."""

import json
import re
import signal
import time

import pytest

from harness import eventually
from jobs import Background
from laptop import DEMO, FOUR_PODS, TWO_PODS, open_laptop

POD = "/spec/replicatedJobs/0/template/spec/template/spec"
STAY = "echo up; sleep 600"


@pytest.fixture(scope="module", params=["sandboxes", "plain", "managers"])
def cluster(request, binary, tmp_path_factory, kubernetes_path):
    """Under the built-in driver with and without sandboxes, and under the real managers."""
    controllers = request.getfixturevalue("controllers") if request.param == "managers" else "built-in"
    folder = tmp_path_factory.mktemp("running") / "with space"
    folder.mkdir()
    with open_laptop(binary, folder, kubernetes_path, sandboxes=request.param != "plain") as laptop:
        laptop.create(FOUR_PODS, "--cpu-limit=64", f"--controllers={controllers}")
        yield laptop


@pytest.fixture
def laptop(cluster):
    yield cluster
    cluster.clear()


# For what does not depend on the isolation, or needs it.
in_sandboxes = pytest.mark.parametrize("cluster", ["sandboxes", "managers"], indirect=True)


def patch(laptop, **additions):
    operations = [{"op": "add", "path": f"{POD}/{path}", "value": value} for path, value in additions.items()]
    laptop.write("patch.json", json.dumps(operations))
    return "--patch patch.json"


@in_sandboxes
def test_workloads_wait_for_quota_and_run_by_priority_and_then_age(laptop):
    flags = f"{FOUR_PODS} --priority very-high --mount gs://order:/data"  # So that nothing preempts it.
    laptop.start("first", "until [ -e /data/go ]; do sleep 0.1; done", flags)
    for name, priority in (("zed", "medium"), ("abe", "medium"), ("urgent", "high")):
        flags = f"{FOUR_PODS} --priority {priority} --mount gs://order:/data"
        laptop.start(name, f"echo {name} >>/data/order", flags)
        time.sleep(1)  # An age is in whole seconds, and Kueue breaks a tie by the random uid.
    assert laptop.states() == {"first": "running", "zed": "queued", "abe": "queued", "urgent": "queued"}
    queue = laptop.workload("describe zed --output json").json
    assert (queue["cause"], [holder["name"] for holder in queue["queue"]["holders"]]) == ("quota_in_use", ["first"])
    assert re.search(r"multislice-queue +1 +3 .*16/16", laptop.xpk(f"info {DEMO}").out)

    bucket = laptop.clusters / "demo/volumes/buckets/order"
    (bucket / "go").touch()
    laptop.workload("wait abe")
    assert (bucket / "order").read_text().split() == ["urgent"] * 4 + ["zed"] * 4 + ["abe"] * 4
    assert set(laptop.states().values()) == {"succeeded"}


def test_suspend_delivers_sigterm_and_resume_starts_again(laptop):
    laptop.start("train", "trap 'sleep 0.5; echo saved; exit 143' TERM; echo up; sleep 600 & wait")
    laptop.await_lines("train", "up")
    laptop.workload("suspend train")
    eventually(lambda: not laptop.pod_processes())
    assert laptop.log("train").count("saved") == 4
    assert laptop.states() == {"train": "suspended"}

    laptop.workload("resume train")
    laptop.await_lines("train", "up", 8)
    assert re.findall("^(up|saved)$", laptop.log("train", ""), re.MULTILINE) == ["up", "saved", "up"]
    assert laptop.workload("describe train --output json").json["restarts"] == 0


@in_sandboxes
def test_a_stop_sends_jobs_back_to_their_queue_and_a_start_runs_them(laptop):
    laptop.start("train", STAY, TWO_PODS)
    laptop.await_lines("train", "up", 2)
    laptop.xpk(f"cluster stop {DEMO} --force")
    eventually(lambda: not laptop.pod_processes())
    laptop.start("later", STAY, TWO_PODS)
    for name in ("train", "later"):
        eventually(
            lambda name=name: laptop.workload(f"describe {name} --output json").json["cause"] == "cluster_stopped"
        )

    laptop.xpk(f"cluster start {DEMO}")
    laptop.await_lines("train", "up", 4)
    laptop.await_lines("later", "up", 2)
    assert laptop.workload("describe train --output json").json["restarts"] == 0


def test_delete_kills_what_ignores_sigterm_or_has_escaped_and_the_log_stays(laptop):
    laptop.start("deaf", f"trap '' TERM; (setsid sleep 601 &); {STAY}", f"{TWO_PODS} -tgps 1")
    laptop.await_lines("deaf", "up", 2)
    laptop.workload("delete --workload deaf")
    eventually(lambda: not laptop.pod_processes() and laptop.kubectl("get pods --output=name").out == "")
    result = laptop.workload("logs deaf --tail 1")
    assert (result.out, "is gone" in result.err) == ("up\n", True)
    assert not list((laptop.clusters / "demo/pods/default").iterdir())


def test_what_a_finished_pod_left_in_the_background_ends_with_it(laptop):
    laptop.finish("parent", "(env -i XPK_LOCAL_CLUSTER=$XPK_LOCAL_CLUSTER setsid sleep 600 &); sleep 0.2", TWO_PODS)
    assert laptop.pod_processes() == {}


def test_a_command_that_is_not_found_fails_with_127(laptop):
    assert "pyhton3: command not found" in laptop.finish("typo", "pyhton3 train.py", TWO_PODS, code=125)
    assert laptop.workload("describe typo --output json").json["first_failure"]["exit_code"] == 127


def test_exec_runs_beside_the_command_and_gives_its_exit_code(laptop):
    laptop.start("train", f"echo $TPU_WORKER_ID >mine; {STAY}", TWO_PODS)
    laptop.await_lines("train", "up", 2)
    line = "exec train --worker 1"
    assert laptop.workload(line, "--", "cat", "/app/mine", "-", stdin="typed").out == "1\ntyped"
    assert laptop.workload(line, "--", "sh", "-c", "echo $JOBSET_NAME; exit 7", code=7).out == "train\n"
    powers = laptop.workload(line, "--", "sh", "-c", "grep -h CapEff /proc/1/status /proc/self/status").out
    assert not laptop.sandboxes or len(set(powers.splitlines())) == 1
    assert "No such file" in laptop.workload(line, "--", "nothing", code=127).err
    with laptop.spawn(laptop.binary, "workload", *f"{line} {DEMO} -- sleep 601".split()) as visitor:
        eventually(lambda: "sleep 601" in laptop.pod_processes().values())
        laptop.workload("delete --workload train")
        assert visitor.wait() == 137


@in_sandboxes
def test_a_pod_has_its_own_files_and_names(laptop, tmp_path):
    (tmp_path / "private").touch()
    laptop.write(".dockerignore", "*.ckpt\n")
    laptop.write("big.ckpt", "")
    command = f"""set -e
        touch new $HOME/new /tmp/new /mnt/deep/er/new; echo *.*; hostname
        for file in /usr/new /etc/new /ro/new; do touch $file 2>/dev/null || echo no $file; done
        [ ! -e {tmp_path}/private ] || echo sees private
        [ ! -e "$XPK_LOCAL_CLUSTER/token" ] || echo sees token
        getent ahosts ${{TPU_WORKER_HOSTNAMES#*,}} | cut -c1-4 | head -1; echo "${{SECRET:-no secret}}"
    """
    mounts = "--mount gs://files/sub:/mnt/deep/er --mount gs://files:/ro:ro"
    printed = laptop.finish("own", command, f"{TWO_PODS} {mounts}", env={"SECRET": "hunter2"}).splitlines()
    assert printed[2:-3] == [
        "train.py",
        "own-slice-job-0-0",
        "no /usr/new",
        "no /etc/new",
        "no /ro/new",
        "127.",
        "no secret",
    ]
    assert not (laptop.folder / "new").exists()
    assert not (laptop.home / "new").exists()
    assert (laptop.clusters / "demo/volumes/buckets/files/sub/new").exists()


@in_sandboxes
def test_attached_storage_lasts_from_one_workload_to_the_next(laptop):
    common = f"{DEMO} --readonly false --auto-mount true --size 1024"
    laptop.xpk(f"storage attach data {common} --type gcsfuse --bucket shared --mount-point /data")
    laptop.xpk(f"storage create disk {common} --type gcpfilestore --vol disk --mount-point /home")
    laptop.finish("writer", "echo bucket >/data/a; echo claim >/home/b", TWO_PODS)
    assert "bucket\nclaim\n" in laptop.finish("reader", "cat /same/a /home/b", f"{TWO_PODS} --mount gs://shared:/same")
    laptop.clear()
    laptop.xpk(f"storage detach data {DEMO}")
    laptop.xpk(f"storage delete disk {DEMO}")


def test_init_containers_sidecars_secrets_and_config_maps_work(laptop):
    laptop.kubectl("delete secret/hub configmap/late --ignore-not-found")
    laptop.kubectl("create secret generic hub --from-literal=token=s3cret")
    work = [{"name": "work", "mountPath": "/work-area"}]

    def container(name, script, **more):
        return {"name": name, "image": "any", "command": ["sh", "-c", script], "volumeMounts": work, **more}

    flags = patch(
        laptop,
        initContainers=[
            container("first", "echo prepared >/work-area/a"),
            container(
                "helper", "trap 'echo stopped; exit' TERM; cat /work-area/a; sleep 600 & wait", restartPolicy="Always"
            ),
        ],
        **{
            "volumes/0": {"name": "work", "emptyDir": {}},
            "volumes/1": {"name": "late", "configMap": {"name": "late"}},
            "containers/0/volumeMounts": [*work, {"name": "late", "mountPath": "/etc/late.txt", "subPath": "key"}],
        },
    )
    laptop.start(
        "parts",
        "cat /work-area/a /etc/late.txt; echo ' $(TOKEN)'",
        f"{TWO_PODS} {flags} --env-from-secret TOKEN=hub:token",
    )
    eventually(lambda: 'configmap "late" not found' in laptop.workload("describe parts").out)
    laptop.kubectl("create configmap late --from-literal=key=value")
    laptop.workload("wait parts")
    assert "prepared\nvalue s3cret\n" in laptop.log("parts", "")
    assert laptop.log("parts", "--container helper") == "prepared\nstopped\n"
    assert "has no Secret" in laptop.start("none", "true", f"{TWO_PODS} --env-from-secret A=none:a", code=1).err


@in_sandboxes
def test_a_time_limit_fails_a_workload_and_its_ttl_removes_one(laptop):
    laptop.write("limit.yaml", 'metadata: {labels: {kueue.x-k8s.io/max-exec-time-seconds: "2"}}')
    laptop.start("brief", "true", f"{TWO_PODS} --ttl-seconds-after-finished 1")
    ended = laptop.start("long", STAY, f"{TWO_PODS} --patch limit.yaml --wait", code=125)
    assert "exceeding the maximum execution time" in ended.out
    eventually(lambda: laptop.states() == {"long": "failed"} and not laptop.pod_processes())


def test_a_slurm_array_runs_each_task(laptop):
    laptop.write(
        "sweep.sh",
        '#!/bin/bash\n#SBATCH --array=1-5%2\necho "task $SLURM_ARRAY_TASK_ID"\n[ $SLURM_ARRAY_TASK_ID != 4 ]\n',
    )
    result = laptop.xpk(f"run sweep.sh {DEMO} --mount gs://slurm:/out --output /out/%a.txt", code=125)
    assert sorted(re.findall(r"task (\d)$", result.out, re.MULTILINE)) == list("12345")
    assert "task 4 exited with 1" in result.err
    assert (laptop.clusters / "demo/volumes/buckets/slurm/5.txt").read_text() == "task 5\n"
    [job] = laptop.xpk(f"job ls {DEMO} --output json").json
    assert (job["state"], job["pods_succeeded"], job["pods_failed"]) == ("failed", 4, 1)


@in_sandboxes
def test_a_failed_task_is_not_run_again_and_the_rest_of_its_array_goes_on(laptop):
    laptop.write("job.sh", '#!/bin/bash\necho "task $SLURM_ARRAY_TASK_ID"\n[ "$SLURM_ARRAY_TASK_ID" != 5 ] || exit 3\n')
    result = laptop.xpk(f"run job.sh {DEMO} --array 3,5,8%2 -n2 --output-format json", code=125)
    assert [(task["id"], task["exit_code"]) for task in result.json["failed_tasks"]] == [(5, 3)]
    assert sorted(re.findall(r"xpk-batch-container-\d\] task (\d)", result.err)) == list("358")
    assert "failed: task 5 exited with 3." in result.err
    assert laptop.xpk(f"run job.sh {DEMO}").out.splitlines()[2:] == ["task "]


@in_sandboxes
def test_run_ends_with_its_time_limit_and_the_queue_lists_the_job(laptop):
    laptop.write("job.sh", f"#!/bin/bash\n{STAY}\n")
    assert "exceeding the maximum" in laptop.xpk(f"run job.sh {DEMO} -N2 -c1 --priority high --time 0:02", code=125).err
    [job] = laptop.xpk(f"job ls {DEMO} --output json").json
    [listed] = laptop.workload("list --output json").json
    assert (job["state"], listed["kind"], listed["priority"], listed["vms_needed"]) == ("failed", "Job", "high", 2)
    assert "xpk job cancel" in laptop.workload(f"delete --workload {job['name']}", code=1).err


@in_sandboxes
def test_a_timeout_and_signals_cancel_the_job_but_a_hang_up_does_not(laptop):
    laptop.write("job.sh", f"#!/bin/bash\n{STAY}\n")
    assert "is cancelled" in laptop.xpk(f"run job.sh {DEMO} --timeout 1", code=124).err
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        with laptop.spawn(laptop.binary, "run", "job.sh", *DEMO.split()) as process:
            run = Background(process)
            run.says(" is running.")
            process.send_signal(number)
            assert run.code() == 130
        assert len(laptop.xpk(f"job ls {DEMO} --output json").json) == (number == signal.SIGHUP)


def test_the_nodes_of_a_batch_job_reach_each_other_and_its_log_outlives_it(laptop):
    laptop.write(
        "nodes.sh", '#!/bin/bash\n#SBATCH -N2 -c1\necho "$SLURM_NODEID sees $SLURM_JOB_FIRST_NODE_IP"\nsleep 600\n'
    )
    name = laptop.xpk(f"batch nodes.sh {DEMO} --output-format json").json["name"]
    eventually(lambda: laptop.xpk(f"job logs {name} {DEMO}").out.count("sees") == 2)
    assert "running" in laptop.xpk(f"job info {name} {DEMO}").out.lower()
    laptop.xpk(f"job cancel {name} {DEMO}")
    eventually(lambda: not laptop.pod_processes())
    [(first, address), (second, same)] = sorted(
        re.findall(r"(\d) sees (127\.\S+)", laptop.xpk(f"job logs {name} {DEMO}").out)
    )
    assert (first, second, address) == ("0", "1", same)
    assert "has no batch job" in laptop.xpk(f"job logs other {DEMO}", code=1).err


def test_a_shell_keeps_its_files_until_it_is_stopped(laptop):
    laptop.xpk(f"shell {DEMO} -- sh -c 'echo kept >$HOME/note'")
    assert laptop.xpk(f"shell {DEMO} -- sh -c 'cat $HOME/note'").out == "kept\n"
    laptop.xpk(f"shell stop {DEMO}")
    assert laptop.pod_processes() == {}


@in_sandboxes
def test_too_many_containers_are_refused_at_submission(laptop):
    copies = set(laptop.clusters.glob("demo/apps/*"))
    laptop.write("wide.sh", "#!/bin/bash\n#SBATCH --array=1-200%129\ntrue\n")
    assert "129 containers at once" in laptop.xpk(f"batch wide.sh {DEMO}", code=2).err
    laptop.write("more.json", '[{"op": "replace", "path": "/spec/replicatedJobs/0/replicas", "value": 65}]')
    assert "130 containers at once" in laptop.start("wide", "true", f"{TWO_PODS} --patch more.json", code=2).err
    assert laptop.states() == {}
    assert set(laptop.clusters.glob("demo/apps/*")) == copies
