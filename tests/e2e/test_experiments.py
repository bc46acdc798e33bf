"""Sweeps, chains, time limits and reruns, with real processes on a local cluster."""

import json
import os
import shutil
import signal
import sys
import zipfile

import pytest
import yaml

from harness import eventually
from laptop import DEMO, ONE_POD, open_laptop

DATA = f"{ONE_POD} --mount gs://lab:/data"


@pytest.fixture(scope="module", params=["built-in", "managers"])
def cluster(request, binary, tmp_path_factory, kubernetes_path):
    """It has room for two workloads."""
    controllers = request.getfixturevalue("controllers") if request.param == "managers" else "built-in"
    with open_laptop(binary, tmp_path_factory.mktemp("experiments"), kubernetes_path, sandboxes=True) as laptop:
        laptop.create(f"{ONE_POD} --num-slices 2", "--cpu-limit=64", f"--controllers={controllers}")
        laptop.bucket = laptop.clusters / "demo/volumes/buckets/lab"
        laptop.bucket.mkdir(parents=True)
        yield laptop


@pytest.fixture
def laptop(cluster):
    yield cluster
    cluster.clear()
    for file in cluster.bucket.iterdir():
        file.unlink()


def until(name):
    return f"until [ -e /data/{name} ]; do sleep 0.1; done"


def describe(laptop, name):
    return laptop.workload(f"describe {name} -o json").json


def history(laptop, name):
    return [run for run in laptop.xpk("workload history -o json").json if run["name"] == name]


def await_states(laptop, **wanted):
    eventually(lambda: laptop.states() == {name.replace("_", "-"): state for name, state in wanted.items()})


def await_no_gate(laptop):
    eventually(lambda: not laptop.kubectl("get jobs --selector=app.kubernetes.io/component=xpk-gate -o name").out)


def test_each_member_of_a_sweep_gets_its_own_values_as_text(laptop):
    values = ["007", "a,b $(JOBSET_NAME) '$$'", "on"]
    result = laptop.xpk(
        f"workload submit {DEMO} --workload lr {ONE_POD} --wait -o json --sweep LR=1e-4,3e-4",
        "--sweep=NOTE=" + ",".join(value.replace(",", r"\,") for value in values),
        '--command=echo "got $LR $NOTE"',
    )
    product = [{"LR": rate, "NOTE": note} for rate in ("1e-4", "3e-4") for note in values]
    assert [(each["values"], each["outcome"]) for each in result.json["members"]] == [(p, "succeeded") for p in product]
    for index, own in enumerate(product):
        assert f"got {own['LR']} {own['NOTE']}\n" in laptop.log(f"lr-{index}", "")
    assert [item["values"] for item in laptop.workload("ls lr -o json").json] == product
    assert laptop.workload("list").out.splitlines()[1].endswith("LR=1e-4 NOTE=007")
    assert "Name one of its members" in laptop.workload("describe lr", code=1).err
    assert "lr" in laptop.xpk(f"__complete workload wait {DEMO} l").out.split()
    assert len(laptop.workload("cancel lr -o json").json["deleted"]) == 6


def test_a_repeat_submits_only_what_is_missing_or_has_failed(laptop):
    def submit(flags="", **options):
        line = f"{DATA} --sweep N=0,1,2 --wait {flags}"
        return laptop.start("lr", "echo $N >>/data/runs; [ $N != 1 ] || [ -e /data/mended ]", line, **options)

    assert "lr-1 (N=1) failed" in submit(code=125).out
    laptop.workload("delete lr-2")
    (laptop.bucket / "mended").touch()
    assert "Workload lr-1 exists (failed)" in submit(code=1).err
    # The history knows that lr-2 has succeeded.
    assert submit("--force -o json").json["kept"] == ["lr-0", "lr-2"]
    assert "nothing was submitted" in submit().out
    assert sorted((laptop.bucket / "runs").read_text().split()) == ["0", "1", "1", "2"]
    assert "is the name of a sweep" in laptop.start("lr", "true", ONE_POD, code=1).err


def test_a_repeat_counts_no_earlier_sweep_and_replaces_what_has_lost_its_gate(laptop):
    line = f"{DATA} --sweep N=0,1,2 --sweep-limit 1 -tgps 1 --force -o json"
    (laptop.bucket / "go").touch()
    laptop.start("twice", until("go"), f"{line} --wait")
    laptop.workload("delete twice")
    (laptop.bucket / "go").unlink()
    laptop.start("twice", until("go"), f"{line} --wait --timeout 1", code=124)
    await_states(laptop, twice_0="running", twice_1="queued", twice_2="queued")
    laptop.kubectl("delete jobs --selector=app.kubernetes.io/component=xpk-gate")
    laptop.kubectl("delete jobset twice-2")
    eventually(lambda: describe(laptop, "twice-1")["cause"] == "gate_stuck")
    assert laptop.start("twice", until("go"), line).json["kept"] == ["twice-0"]


def test_a_limit_holds_through_a_suspension_and_a_restart_of_the_gate(laptop):
    laptop.start("lr", f"touch /data/began-$N; {until('go-$N')}", f"{DATA} --sweep N=0,1,2 --sweep-limit 1 -tgps 1")
    await_states(laptop, lr_0="running", lr_1="queued", lr_2="queued")
    assert describe(laptop, "lr-1")["cause"] == "held"
    assert laptop.workload("suspend lr -o json").json["members"] == ["lr-1", "lr-2", "lr-0"]
    await_states(laptop, lr_0="suspended", lr_1="suspended", lr_2="suspended")
    laptop.workload("wait lr --timeout 1", code=124)
    for pid, line in laptop.pod_processes().items():
        if line.startswith(("/usr/bin/python3 -I", "python3 -I")):
            os.kill(pid, signal.SIGKILL)
    laptop.workload("resume lr")
    await_states(laptop, lr_0="running", lr_1="queued", lr_2="queued")
    (laptop.bucket / "go-0").touch()
    await_states(laptop, lr_0="succeeded", lr_1="running", lr_2="queued")
    assert not (laptop.bucket / "began-2").exists()
    for index in (1, 2):
        (laptop.bucket / f"go-{index}").touch()
    assert laptop.workload("wait lr").out == "Sweep lr: 3 succeeded.\n"
    await_no_gate(laptop)


def test_a_chain_runs_in_order_with_no_xpk_at_work(laptop):
    laptop.start("prepare", f"{until('go')}; echo prepare >>/data/order", DATA)
    laptop.start("train", "echo train >>/data/order", f"{DATA} --after prepare --sweep N=0,1")
    held = laptop.start("evaluate", "echo evaluate >>/data/order", f"{DATA} --after train --after prepare")
    assert "holds no chips while it waits for train, prepare to succeed" in held.out
    laptop.write("report.sh", "#!/bin/bash\n#SBATCH -d afterok:evaluate\necho report >>/data/order\n")
    laptop.xpk(f"batch report.sh {DEMO} --mount gs://lab:/data")
    eventually(lambda: describe(laptop, "evaluate")["cause"] == "held")
    assert "4/8" in laptop.xpk(f"info {DEMO} --clusterqueue").out

    (laptop.bucket / "go").touch()
    order = laptop.bucket / "order"
    eventually(lambda: order.exists() and "report" in order.read_text())
    assert order.read_text().split() == ["prepare", "train", "train", "evaluate", "report"]
    await_no_gate(laptop)


def test_what_waits_for_a_failure_never_starts_and_says_why(laptop):
    laptop.start("train", f"{until('go')}; [ -e /data/mended ]", DATA)
    laptop.start("evaluate", "touch /data/evaluated", f"{DATA} --after train")
    laptop.write("report.sh", "#!/bin/bash\ntouch /data/reported\n")
    job = laptop.xpk(f"batch report.sh {DEMO} --dependency=afterok:evaluate --output-format json").json["name"]
    (laptop.bucket / "go").touch()
    assert "it waited for train, which failed" in laptop.workload("wait evaluate", code=125).out
    assert describe(laptop, "evaluate")["cause"] == "dependency_failed"
    eventually(lambda: laptop.xpk(f"job list {DEMO} -o json").json[0]["state"] == "failed")
    assert "it waited for evaluate" in laptop.xpk(f"job list {DEMO} -o json").json[0]["message"]
    assert [file.name for file in laptop.bucket.iterdir()] == ["go"]
    assert "train has failed" in laptop.workload("rerun evaluate --force", code=1).err
    laptop.xpk(f"job delete {job} {DEMO}")

    (laptop.bucket / "mended").touch()
    laptop.workload("rerun train --force")
    laptop.workload("rerun evaluate --force --wait")
    assert (laptop.bucket / "evaluated").exists()


def test_a_deletion_or_a_time_limit_fails_what_waits_too(laptop):
    laptop.start("doomed", "sleep 600", f"{ONE_POD} -tgps 1")
    path = "/spec/replicatedJobs/0/template/spec/template/metadata/annotations"
    laptop.write("odd.json", json.dumps([{"op": "add", "path": path, "value": {"xpk.google.com/sweep": "1"}}]))
    laptop.start("orphan", "true", f"{ONE_POD} --after doomed --patch odd.json")
    laptop.start("slow", "sleep 600", f"{ONE_POD} -tgps 1 --time-limit 3s")
    laptop.start("late", "true", f"{ONE_POD} --after slow")
    laptop.workload("delete doomed")
    assert "doomed, which was deleted" in laptop.workload("wait orphan", code=125).out
    assert "maximum execution time" in laptop.workload("wait late", code=125).out
    assert (
        "no workload, sweep or batch job doomed" in laptop.start("x", "true", f"{ONE_POD} --after doomed", code=1).err
    )
    assert "x" not in laptop.states()


def test_a_job_past_its_time_limit_leaves_after_its_ttl_and_runs_again_from_the_history(laptop):
    laptop.write("step.sh", "echo first version; sleep $1\n")
    flags = f"{ONE_POD} -tgps 1 --env NAP=600 --time-limit 4s --ttl-seconds-after-finished 2"
    laptop.start("timed", "bash step.sh $NAP", flags)
    assert eventually(lambda: describe(laptop, "timed")["time_left_seconds"]) <= 4
    assert "maximum execution time" in laptop.workload("wait timed", code=125).out
    await_states(laptop)
    (run,) = history(laptop, "timed")
    assert (run["outcome"], run["state"], run["spec"]["time-limit"]) == ("failed", None, "4s")
    # No cluster is named, so the history says which.
    assert "first version" in laptop.xpk("workload logs timed").out

    laptop.write("step.sh", "echo second version\n")
    again = laptop.xpk("workload rerun timed --env NAP=0 --time-limit 1h --ttl-seconds-after-finished 600 --follow")
    assert "first version" in again.out
    assert [run["outcome"] for run in history(laptop, "timed")] == ["failed", "succeeded"]
    await_no_gate(laptop)


def test_a_record_has_the_commit_and_no_secret(laptop, tmp_path):
    laptop.link("git")
    (tmp_path / "train.sh").write_text('echo "got $HF_TOKEN $FROM_FILE $STEPS"\n')
    for line in ("init", "add .", "-c user.name=t -c user.email=t@example.com commit -m t"):
        laptop.run("git", "-C", tmp_path, *line.split())
    commit = laptop.run("git", "-C", tmp_path, "rev-parse", "HEAD").out.strip()
    (tmp_path / "new.txt").touch()
    laptop.write("vars", "FROM_FILE=in-a-file\nSTEPS=1\n")
    flags = f"{ONE_POD} --script-dir {tmp_path} --env-file vars --env STEPS=5 --env HF_TOKEN=hunter2"
    assert "got hunter2 in-a-file 5" in laptop.finish("train", "bash train.sh --token $HF_TOKEN", flags)

    described = describe(laptop, "train")
    assert (described["commit"], described["dirty"], described["withheld"]) == (commit, True, ["HF_TOKEN"])
    spec = laptop.workload("describe train --print-spec").out
    kept = "".join(file.read_text() for file in laptop.home.glob(".local/state/xpk/history/*/*.json"))
    for text in (json.dumps(described), laptop.workload("describe train").out, spec, kept):
        assert "bash train.sh" in text
        assert "hunter2" not in text
        assert "in-a-file" not in text
    assert yaml.safe_load(spec)["cluster"] == "demo"
    laptop.write("spec.yaml", spec)
    assert "got  in-a-file 5" in laptop.xpk("workload create --file spec.yaml --workload copy --follow").out

    assert "HF_TOKEN was not recorded" in laptop.workload("rerun train --force", code=2).err
    assert "got other in-a-file 5" in laptop.workload("rerun train --force --env HF_TOKEN=other --follow").out
    assert describe(laptop, "train")["commit"] == commit

    # What only the cluster says may be anyone's word.
    shutil.rmtree(laptop.home / ".local/state/xpk/history")
    assert "sends no file of yours" in laptop.workload("rerun train --force --env HF_TOKEN=other", code=2).err


def test_one_member_runs_again_within_its_sweep(laptop):
    flags = f"{ONE_POD} --env 'OUT=out/$(N)' --sweep N=good,bad --wait"
    laptop.start("lr", "echo got $OUT; [ $N != bad ]", flags, code=125)
    assert "the sweep gives N its values" in laptop.workload("rerun lr --env N=better", code=2).err
    assert "got out/better" in laptop.workload("rerun lr-1 --force --env N=better --follow").out
    assert [each["values"]["N"] for each in laptop.workload("wait lr -o json").json["members"]] == ["good", "better"]
    assert yaml.safe_load(laptop.workload("describe lr --print-spec").out)["sweep"] == ["N=good,bad"]
    assert len(laptop.workload("rerun lr --force -o json").json["members"]) == 2


@pytest.mark.parametrize("sandboxes", [True, False])
def test_init_ends_with_a_line_that_runs_the_folder_with_its_requirements(binary, tmp_path, kubernetes_path, sandboxes):
    with open_laptop(binary, tmp_path, kubernetes_path, sandboxes=sandboxes) as laptop:
        with zipfile.ZipFile(laptop.folder / "tiny-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr("tiny.py", "WORD = 'installed'\n")
            wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
            wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr("tiny-1.dist-info/RECORD", "")
        (laptop.folder / "requirements.txt").write_bytes(b"\xef\xbb\xbf--no-index\r\n\r\n-r more.txt  # why\r\n")
        laptop.write("more.txt", "./tiny-1-py3-none-any.whl")
        laptop.write("train.py", "import os, tiny, yaml\nprint(tiny.WORD, os.path.exists('data.bin'))\n")
        laptop.link("git")
        laptop.run("git", "init")
        laptop.write(".gitignore", "*.bin\n")
        laptop.write("data.bin", "")
        last = laptop.xpk("init").out.splitlines()[-1]
        assert "installed False" in laptop.xpk(last.removeprefix("xpk ")).out
        laptop.run(sys.executable, "-c", "import tiny", code=1)

        laptop.write("xpk.yaml", "mine")
        assert laptop.xpk("init -o json").json["kept"] == ["xpk.yaml", ".dockerignore"]
        assert (laptop.folder / "xpk.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--sweep A=" + ",".join(map(str, range(501))) + " --sweep B=0,1", "501 x 2 members, over the limit"),
        ("--sweep A=1,,2", "an empty value"),
        ("--sweep A=1 --sweep A=2", "names A twice"),
        ("--sweep-limit 2", "needs --sweep"),
        (f"--sweep A=1,2 --workload {'a' * 39}", "would be too long"),
        ("--sweep A=1,2 --follow", "a sweep has many"),
        ("--sweep A=1,2 --after train-1", "they are one sweep"),
        ("--after train", "cannot wait for itself"),
        ("--after=", "--after cannot name ''"),
        ("--requirements none.txt", "cannot read none.txt"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_is_refused_before_any_program_starts(bare, flags, complaint):
    line = f"workload create --cluster demo --workload train {ONE_POD} --command true {flags}"
    assert complaint in bare.xpk(line, code=2).err
