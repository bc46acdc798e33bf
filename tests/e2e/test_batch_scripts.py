"""Batch scripts with no cluster: what xpk makes of them, and the entry point under real bash."""

import signal
import sys
from pathlib import Path

import pytest
import yaml

from harness import Result, Shell, eventually

SCRIPTS = Path(__file__).with_name("slurm")
DRY_RUN = "batch --cluster demo --dry-run --output-format yaml"
NAME = "xpk-def-app-profile-slurm-xxxxx"
REPORT = "#!/bin/bash\nenv\n"


def objects_in(result: Result) -> dict[str, dict]:
    return {item["kind"]: item for item in yaml.safe_load_all(result.out)}


class Pods:
    """Does what the Job controller and the kubelet do with a job, but on this machine."""

    def __init__(
        self, shell: Shell, script: str, flags: str = "", *more: str, uid: str = "00000063-0", **options
    ) -> None:
        self.uid = uid  # Of the Job. This one gives it the id 100.
        (shell.folder / "job.sh").write_bytes(script.encode())
        objects = objects_in(shell.xpk(f"{DRY_RUN} job.sh {flags}", *more, **options))
        self.shell, self.job = shell, objects["Job"]["spec"]
        self.containers = self.job["template"]["spec"]["containers"]
        self.volume = shell.home / "volume"
        source = self.job["template"]["spec"]["volumes"][0]["configMap"]
        for item in source["items"]:
            path = self.volume / item["path"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(objects["ConfigMap"]["data"][item["key"]].encode())
            path.chmod(source["defaultMode"])

    def launch(self, pod: int = 0, index: int = 0) -> tuple[list[str], dict[str, str]]:
        container = self.containers[index]
        mount = container["volumeMounts"][0]["mountPath"]
        env = {item["name"]: item.get("value", f"10.0.0.{pod + 1}") for item in container["env"]}
        env |= {"JOB_COMPLETION_INDEX": str(pod), "HOSTNAME": f"{NAME}-{pod}", "XPK_JOB_UID": self.uid}
        return [word.replace(mount, str(self.volume)) for word in container["command"]], env

    def run(self, pod: int = 0, index: int = 0, code: int | None = 0) -> Result:
        argv, env = self.launch(pod, index)
        return self.shell.run(*argv, env=env, code=code)

    def run_all(self) -> list[Result]:
        return [self.run(pod, i, None) for pod in range(self.job["completions"]) for i in range(len(self.containers))]


@pytest.fixture
def image(bare: Shell) -> Shell:
    """The programs of a small image, with a resolver that knows the first pod and asks nobody."""
    bare.link("bash", "env", "tee", "mkdir", "sleep", "cat", "echo")
    bare.install("getent", f'[ "$*" = "ahosts {NAME}-0.{NAME}" ] && echo "10.0.0.1 $2"')
    bare.env["USER"] = "ada"
    return bare


def variables_in(result: Result) -> dict[str, str]:
    return dict(line.split("=", 1) for line in result.out.splitlines() if "=" in line)


@pytest.mark.parametrize("per_pod", [1, 3])
def test_each_task_of_an_array_has_its_id_its_files_and_its_exit_code(image: Shell, per_pod: int) -> None:
    script = """#!/bin/bash
#SBATCH --array=0,6,16-32:4%3 -J 'my sweep'
#SBATCH -o logs/%x-%A_%3a.out --error logs/%j.%u.%n.err
env
echo "trouble in $SLURM_ARRAY_TASK_ID" >&2
exit $((SLURM_ARRAY_TASK_ID % 5))
"""
    pods = Pods(image, script, f"-n{per_pod}")
    ids = [0, 6, 16, 20, 24, 28, 32]
    assert (pods.job["completions"], pods.job["parallelism"]) == ({1: 7, 3: 3}[per_pod], 3)
    results = pods.run_all()

    for position, (task, result) in enumerate(zip(ids, results, strict=False)):
        expected = {
            "SLURM_ARRAY_TASK_ID": str(task),
            "SLURM_ARRAY_TASK_COUNT": "7",
            "SLURM_ARRAY_TASK_MIN": "0",
            "SLURM_ARRAY_TASK_MAX": "32",
            "SLURM_ARRAY_JOB_ID": "100",
            "SLURM_JOB_ID": str(position + 100),
            "SLURM_JOBID": str(position + 100),
            "SLURM_JOB_NAME": "my sweep",
            "SLURM_NTASKS": str(per_pod),
            "SLURM_NNODES": "3",
            "SLURM_PROCID": "0",
            "JOB_CONTAINER_INDEX": str(position % per_pod),
        }
        assert expected.items() <= variables_in(result).items()
        assert (result.code, result.err) == (task % 5, f"trouble in {task}\n")
        assert (image.folder / f"logs/my sweep-100_{task:03}.out").read_text() == result.out
        assert (image.folder / f"logs/{position + 100}.ada.{position // per_pod}.err").read_text() == result.err
    assert [(spare.code, spare.out) for spare in results[len(ids) :]] == [(0, "")] * (2 if per_pod == 3 else 0)
    assert len(list((image.folder / "logs").iterdir())) == 2 * len(ids)


@pytest.mark.parametrize(
    ("array", "ids", "step"),
    [("7", [7], 1), ("9,1,3,3,2", [1, 2, 3, 9], 1), ("0-9:4,5-6", [0, 4, 5, 6, 8], 1), ("008-012:2", [8, 10, 12], 2)],
)
def test_the_tasks_are_the_ids_of_the_array(image: Shell, array: str, ids: list[int], step: int) -> None:
    results = Pods(image, "echo $SLURM_ARRAY_TASK_ID $SLURM_ARRAY_TASK_STEP", f"--array {array}").run_all()
    assert [result.out for result in results] == [f"{task} {step}\n" for task in ids]


def test_the_tasks_of_several_nodes_know_their_rank_their_peers_and_their_resources(image: Shell) -> None:
    pods = Pods(image, REPORT, "-N2 -n2 -c4 --mem-per-cpu 2G --gpus-per-task 2")
    tasks = [variables_in(result) for result in pods.run_all()]
    ranks = [[task[f"SLURM_{name}"] for name in ("PROCID", "NODEID", "LOCALID")] for task in tasks]
    assert ranks == [list("000"), list("101"), list("210"), list("311")]
    expected = {
        "SLURM_JOB_NODELIST": f"{NAME}-0.{NAME},{NAME}-1.{NAME}",
        "SLURM_JOB_FIRST_NODE": f"{NAME}-0.{NAME}",
        "SLURM_JOB_FIRST_NODE_IP": "10.0.0.1",
        "SLURM_CPUS_PER_TASK": "4",
        "SLURM_CPUS_ON_NODE": "8",
        "SLURM_CPUS_PER_GPU": "2",
        "SLURM_GPUS": "4",
        "SLURM_MEM_PER_CPU": "2048",
        "SLURM_JOB_ID": "100",
        "SLURM_MEM_PER_NODE": "16384",
        "USER_ID": "ada",
    }
    assert all(expected.items() <= task.items() for task in tasks)
    assert not [name for name in tasks[0] if name.startswith(("xpk_", "SLURM_ARRAY", "SLURM_MEM_PER_GPU"))]
    assert Pods(image, "echo $SLURM_JOB_ID", uid="000000c7-0").run().out == "200\n"


def test_tasks_per_node_leaves_ntasks_to_be_the_total(image: Shell) -> None:
    pods = Pods(image, "echo $SLURM_PROCID/$SLURM_NTASKS/$SLURM_NTASKS_PER_NODE", "-N2 --ntasks-per-node 2")
    assert [result.out for result in pods.run_all()] == [f"{rank}/4/2\n" for rank in range(4)]


def test_srun_runs_its_command_once_and_scontrol_lists_the_hosts(image: Shell) -> None:
    script = """#!/bin/bash
srun -n 2 --cpu-bind cores --exclusive -l -N2 --mpi=pmix -uc 2 echo one  'two  words' -n
env srun -- echo "from a program"
scontrol show hostnames "$SLURM_JOB_NODELIST"
srun bash -c 'exit 7' &
wait $! || echo "step ended with $?"
PATH=${PATH#*:}
srun echo "with another PATH"
srun no-such-program
"""
    result = Pods(image, script, "-N 2").run(code=127)
    hosts = [f"{NAME}-{pod}.{NAME}" for pod in (0, 1)]
    assert result.out.splitlines() == [
        "one two  words -n",
        "from a program",
        *hosts,
        "step ended with 7",
        "with another PATH",
    ]


@pytest.mark.parametrize(
    ("options", "ranks"),
    [("-n1", "0-----"), ("-N2 -n 3", "012---"), ("-n3", "0-1-2-"), (f"-w {NAME}-1", "--01--"), ("-N3 -n6", "012345")],
)
def test_srun_runs_in_the_tasks_that_it_chooses(image: Shell, options: str, ranks: str) -> None:
    pods = Pods(image, f"srun {options} bash -c 'echo $SLURM_PROCID'", "-N3 --ntasks-per-node 2")
    assert "".join(result.out.strip() or "-" for result in pods.run_all()) == ranks


def test_srun_starts_as_many_tasks_as_it_names_where_ntasks_counts_those_of_a_pod(image: Shell) -> None:
    pods = Pods(image, "srun -K -N2 -n2 bash -c 'echo $SLURM_PROCID'", "-N2 -n2")
    assert "".join(result.out.strip() or "-" for result in pods.run_all()) == "0-1-"


def test_every_task_gets_the_address_of_the_head_node(image: Shell) -> None:
    script = 'at=$(srun --nodes=1 --ntasks=1 -w "$SLURM_JOB_FIRST_NODE" \\\n  hostname --ip-address)\nsrun echo "$at"'
    assert [result.out for result in Pods(image, script, "-N3").run_all()] == ["10.0.0.1\n"] * 3


@pytest.mark.parametrize(
    ("call", "complaint"), [("-ln1 ./prepare", "cannot wait for it"), ("-N 3 ./a", "asks for more")]
)
def test_an_srun_that_cannot_be_followed_is_refused_by_its_line(bare: Shell, call: str, complaint: str) -> None:
    (bare.folder / "job.sh").write_text(
        f"srun -n1 ./serve & at=`srun -N1 /bin/hostname`\nsrun {call}\nsrun --label ./fit -n 9"
    )
    [error] = [line for line in bare.xpk(f"{DRY_RUN} job.sh -N2", code=2).err.splitlines() if "error" in line]
    assert error.startswith("error: job.sh:2: srun")
    assert complaint in error


def test_names_and_arguments_stay_text(image: Shell) -> None:
    odd = """a b'c"$(echo no)`echo no`$HOME*;%a"""
    (image.folder / "my data").mkdir()
    (image.folder / "my data/in 0").write_text("from the input\n")
    script = '#!/bin/bash\ncat\nprintf "%s\\n" "$SLURM_JOB_NAME" "$@"\necho late >&2'
    flags = "-D 'my data' -i 'in %a' -o=-%x%%j%q.%N"
    result = Pods(image, script, flags, "-J", odd, "--", odd, "--fast", "").run()
    assert result.out == f"from the input\n{odd}\n{odd}\n--fast\n\nlate\n"
    assert (image.folder / f"my data/-{odd}%j%q.{NAME}-0").read_text() == result.out


@pytest.mark.parametrize(
    ("flags", "content"),
    [("", "0\n"), ("--open-mode append", "old\n0\n"), ("-n2", "old\n0\n1\n"), ("-n2 --open-mode truncate", "1\n")],
)
def test_a_file_is_emptied_unless_tasks_share_it(image: Shell, flags: str, content: str) -> None:
    (image.folder / "%a").write_text("old\n")
    Pods(image, "echo $SLURM_PROCID", rf"-o '\%a' {flags}").run_all()
    assert (image.folder / "%a").read_text() == content


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [("-D nowhere", "cannot start in nowhere"), ("-i none", "cannot read none"), ("-o job.sh/x", "cannot write")],
)
def test_a_task_that_cannot_have_its_files_does_not_start(image: Shell, flags: str, complaint: str) -> None:
    result = Pods(image, "echo ran", flags).run(code=1)
    assert (result.out, complaint in result.err) == ("", True)


def test_what_a_script_leaves_in_the_background_does_not_keep_the_task_alive(image: Shell) -> None:
    assert Pods(image, "sleep 1000 &\necho end", "-o out").run().out == "end\n"


def test_sigterm_reaches_the_script_and_its_last_words_reach_the_file(image: Shell) -> None:
    script = "trap 'echo saved; exit 9' TERM\necho ready\nwhile :; do sleep 0.05; done 2>/dev/null"
    argv, env = Pods(image, script, "-o out").launch()
    out = image.folder / "out"
    with image.spawn(*argv, env=env) as process:
        eventually(lambda: out.exists() and out.read_text())
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), out.read_text()) == (9, "ready\nsaved\n")


def test_a_script_from_windows_runs_with_the_interpreter_that_it_names(image: Shell) -> None:
    script = (
        f'\ufeff\r\n#!{sys.executable} -S\r\n#SBATCH -a 4\r\nimport os\r\nprint(os.getenv("SLURM_ARRAY_TASK_ID"))\r\n'
    )
    assert Pods(image, script).run().out == "4\n"


def test_a_flag_beats_a_variable_and_that_beats_the_script(bare: Shell) -> None:
    script = "#SBATCH --array=1-2 --time=1 --mem=1G -c2\ntrue"
    env = {"SBATCH_ARRAY_INX": "1-3", "SBATCH_TIMELIMIT": "2", "SBATCH_MEM_PER_CPU": "3G"}
    pods = Pods(bare, script, "-a1-4", env=env)
    assert pods.job["completions"] == 4
    assert pods.containers[0]["resources"] == {"requests": {"cpu": "2", "memory": "6Gi"}}


def test_switches_have_the_same_order(bare: Shell) -> None:
    script, env = "#SBATCH --requeue\ntrue", {"SBATCH_NO_REQUEUE": "1"}
    jobs = [Pods(bare, script), Pods(bare, script, env=env), Pods(bare, script, "--requeue", env=env)]
    assert ["podFailurePolicy" in pods.job for pods in jobs] == [True, False, True]


def test_the_settings_choose_the_image_and_the_folder(bare: Shell) -> None:
    assert "absolute path" in bare.xpk("config set batch-working-directory work", code=2).err
    bare.xpk("config set batch-image python:3.12")
    bare.xpk("config set batch-working-directory /work")
    assert {"image": "python:3.12", "workingDir": "/work"}.items() <= Pods(bare, "true").containers[0].items()
    assert Pods(bare, "true", "--docker-image other:1").containers[0]["image"] == "other:1"


@pytest.mark.parametrize(
    ("name", "shape", "resources", "seconds"),
    [
        ("serial", (1, 1, 1), {"requests": {"cpu": "1", "memory": "4Gi"}}, "60"),
        ("openmp", (1, 1, 1), {"requests": {"cpu": "8"}, "limits": {"memory": "16000Mi"}}, "129600"),
        ("mpi", (2, 2, 4), {}, "5400"),
        ("sweep", (100, 10, 1), {}, None),
        ("torchrun", (2, 2, 1), {"requests": {"cpu": "16"}, "limits": {"nvidia.com/gpu": "4"}}, "172800"),
        ("steps", (1, 1, 1), {"requests": {"cpu": "3", "memory": "1500Mi"}}, None),
        ("python", (1, 1, 1), {}, "630"),
    ],
)
def test_scripts_in_the_usual_styles_are_taken_as_they_are(bare: Shell, name, shape, resources, seconds) -> None:
    script = SCRIPTS / f"{name}.sbatch"
    objects = objects_in(bare.xpk(DRY_RUN, script))
    job = objects["Job"]["spec"]
    containers = job["template"]["spec"]["containers"]
    assert (job["completions"], job["parallelism"], len(containers)) == shape
    assert containers[0]["resources"] == resources
    assert objects["Job"]["metadata"]["labels"].get("kueue.x-k8s.io/max-exec-time-seconds") == seconds
    assert objects["ConfigMap"]["data"]["script"] == script.read_text()


@pytest.mark.parametrize(
    ("name", "complaints"),
    [
        ("accounted", {2: "-A", 3: "-q", 5: "--mail-type"}),
        ("exclusive", {2: "--exclusive", 3: "--constraint"}),
        ("chained", {6: "sbatch"}),
    ],
)
def test_what_is_not_supported_is_named_by_its_line(bare: Shell, name: str, complaints: dict[int, str]) -> None:
    script = SCRIPTS / f"{name}.sbatch"
    refused = bare.xpk(DRY_RUN, script, code=2)
    errors = [line for line in refused.err.splitlines() if line.startswith("error: ")]
    assert {int(line.split(":")[2]): line.split()[-1] for line in errors} == complaints

    lenient = bare.xpk(f"{DRY_RUN} --ignore-unknown-flags", script)
    assert all(f"note: {script}:{line}: " in lenient.err for line in complaints)
    assert "kueue.x-k8s.io/max-exec-time-seconds" in objects_in(lenient)["Job"]["metadata"]["labels"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("batch none.sh --cluster demo", "cannot read none.sh"),
        ("batch . --cluster demo", "Is a directory"),
        ("batch job.sh --cluster demo --array=", "--array cannot be ''"),
        ("batch job.sh --cluster demo --timeout 5", "unknown flag --timeout"),
        ("run job.sh --cluster demo --timeout 0", "--timeout cannot be '0'"),
        ("run job.sh --kind-cluster --context other", "contradict each other"),
        ("job cancel --cluster demo", "no job is named"),
        ("job cancel --cluster demo -- --all", "cannot be '--all'"),
        ("shell --cluster demo --local", "has no shell"),
        ("shell --cluster demo stpo", "Did you mean shell stop?"),
        ("kind create --k8s-version 1.34", "Give all three numbers"),
        ("kind delete", "--cluster is required"),
    ],
)
def test_a_wrong_command_line_exits_with_2(bare: Shell, line: str, complaint: str) -> None:
    (bare.folder / "job.sh").write_text("true")
    assert complaint in bare.xpk(line, code=2).err


@pytest.mark.parametrize(
    ("current", "flags", "context"),
    [("kind-mine", "", "kind-mine"), ("kind-mine", "--cluster other", "kind-other"), ("gke_p_z_real", "", "kind-kind")],
)
def test_kind_cluster_never_means_a_cluster_of_another_sort(bare: Shell, current, flags, context) -> None:
    (bare.folder / "kubeconfig").write_text(f"current-context: {current}\n")
    env = {"KUBECONFIG": "kubeconfig", "XPK_CLUSTER": "real"}
    for command in ("job ls", "job info a", "job cancel a", "shell", "shell stop"):
        steps = bare.xpk(f"{command} --kind-cluster {flags} --dry-run --output json", env=env).json["steps"]
        assert {step["argv"][1] for step in steps} == {f"--context={context}"}
