"""What a person at a terminal sees, and the commands that xpk suggests there."""

import re

import pytest

from harness import eventually
from laptop import DEMO, TWO_PODS, open_laptop

LONG = "a-name-that-takes-forty-characters-in-a"


@pytest.fixture(scope="module")
def laptop(binary, tmp_path_factory, kubernetes_path):
    """A cluster with a team, storage, a batch job, and workloads that run, wait and have failed."""
    with open_laptop(binary, tmp_path_factory.mktemp("terminal"), kubernetes_path, sandboxes=True) as laptop:
        laptop.create(TWO_PODS)
        laptop.xpk(f"pool add {DEMO} --device-type n2-standard-32-1 --on-demand")
        laptop.xpk(f"team set {LONG} {DEMO} --quota n2-standard-32-1=32 --member group:{LONG}@example.com")
        laptop.xpk(
            f"storage attach {LONG} {DEMO} --type gcsfuse --size 1 --mount-point /{LONG} --readonly true",
            "--auto-mount=false",
        )
        crash = "echo I am $TPU_WORKER_ID; [ $TPU_WORKER_ID = 0 ] && sleep 600; exit 3"
        laptop.start("crash", crash, f"{TWO_PODS} -tgps 1 --wait", code=125)
        laptop.start(LONG, "sleep 600", f"{TWO_PODS} --priority very-high")
        laptop.start("urgent", "true", f"{TWO_PODS} --priority very-high")
        laptop.start("lr", "true", f"{TWO_PODS} --sweep LEARNING_RATE=1e-4,3e-4 --sweep MODEL={LONG}")
        laptop.write("job.sh", "true\n")
        laptop.xpk(f"batch job.sh {DEMO}")
        eventually(lambda: len(laptop.states()) == 6)
        yield laptop


def suggested(text):
    return re.findall(r"`(xpk [^`]*)`", text)


def test_every_table_fits_80_columns(laptop):
    laptop.xpk(f"config set image-repository us-docker.pkg.dev/{LONG}/{LONG}")
    on_the_cluster = [
        *("workload list", "workload list --all-teams", "workload describe crash", "workload describe lr-0"),
        *("workload history", "job ls", "storage list", "team list", "pool list", "info", "cluster nodes"),
    ]
    for line in [
        *(f"{line} {DEMO}" for line in on_the_cluster),
        *("cluster list --local", "config list", "devices list --all", "devices show tpu7x-256"),
        *(f"topology show v6e-16 --job {LONG.replace('-', '_')} --task 0 --device 0", "topology gpu dgx1"),
    ]:
        shown = laptop.on_a_terminal(80, line)
        assert len(shown) > 1, line
        assert [row for row in shown if len(row) > 80 or "<none>" in row] == [], line
    pools = laptop.on_a_terminal(80, f"cluster describe {DEMO}")
    assert re.fullmatch(r"NODE POOL +MACHINE TYPE +HEALTHY +NODES +STATUS", pools[0])
    assert max(map(len, pools[: pools.index("")])) <= 80


def test_a_list_is_short_for_a_person_and_as_upstreams_for_a_program(laptop):
    rows = laptop.on_a_terminal(200, f"workload list {DEMO}")
    assert rows[0].split() == ["NAME", "STATE", "HARDWARE", "AGE", "OWNER", "REASON", "VALUES"]
    assert re.fullmatch(r"crash +failed +v5p-16 +\d+[sm] +\S+ +a pod failed", rows[1])
    assert re.search(r"^urgent +queued .* waits for quota$", "\n".join(rows), re.MULTILINE)
    piped = laptop.workload("list").out.splitlines()
    assert piped[0].startswith("Jobset Name ")
    assert laptop.on_a_terminal(80, f"workload list {DEMO} --output wide") == piped


def test_after_a_crash_the_advice_leads_to_the_log_of_the_worker_that_crashed(laptop):
    (command,) = suggested(laptop.workload("describe crash -o json").json["advice"])
    assert "I am 1" in laptop.xpk(command.removeprefix("xpk ")).out


def test_the_highest_priority_is_not_advised_a_higher_one(laptop):
    assert "No higher priority would help" in laptop.workload("describe urgent").out


def test_a_hint_leads_to_the_cluster_that_was_named(laptop):
    (command,) = suggested(laptop.workload("wait none", code=1).err)
    assert "crash" in laptop.xpk(command.removeprefix("xpk ")).out
    for command in suggested(laptop.workload("resume crash", code=1).err):
        assert command == f"xpk workload rerun crash {DEMO}"


def test_a_submission_ends_with_commands_that_run(laptop):
    create = f"workload create {DEMO} --workload quick --device-type n2-standard-32-1 --team {LONG} --command true"
    for line in (create, "workload rerun quick --force"):  # A rerun takes the cluster from the history.
        shown = "\n".join(laptop.on_a_terminal(80, line))
        commands = shown.partition("Next:\n")[2].replace("\\\n", "").splitlines()
        assert len(commands) == 3
        for command in commands:
            laptop.xpk(command.strip().removeprefix("xpk "))
    assert "Next:" not in laptop.start("piped", "true", TWO_PODS).out


def test_the_first_help_is_by_task(bare):
    headings = [line for line in bare.xpk("--help").out.splitlines() if re.fullmatch(r"[A-Z][a-z ]+", line)]
    assert headings == ["Run jobs", "See what goes on", "Make and share clusters", "Choose hardware", "Set xpk up"]


def test_every_command_that_the_program_can_suggest_is_whole(bare):
    """It finds them in the program's own text, and makes a dry run of each."""
    bare.env |= {"XPK_CLUSTER": "demo"}
    text = bare.binary.read_bytes().decode("latin-1")
    # After these words, a command is only spoken of.
    hints = set(re.findall(r"(?<! of )(?<! for )(?<! as )(?<! in )`xpk ([a-z-][ -_a-~]*)`", text))
    assert len(hints) > 30
    refused = []
    for hint in sorted(hints):
        line = re.sub(r"NAME|\{0?1?\}", "train", re.sub(r"(?<=capacity )(TYPE|\{\})", "v5p-8", hint))
        line += " --cluster demo" * line.startswith("cluster delete")
        if bare.xpk(line + " --dry-run" * (not line.startswith("devices")), code=None).code != 0:
            refused.append(hint)
    assert not refused, "\n".join(refused)
