"""Teams on a local cluster that runs its pods, as their administrator and as a member."""

import copy
import re

import pexpect
import pytest
import yaml

from harness import eventually
from laptop import DEMO, ONE_POD, open_laptop

SPEC = """\
tpu-type: v5p-8
num-slices: 3
pools:
  - {tpu-type: v6e-4, spot: true}
  - {device-type: n2-standard-32-1, memory-limit: 100Gi}
teams:
  vision:
    quota: {v5p-8: 4, v6e-4: 4, n2-standard-32-1: 32}
    borrow: 0
    max-time: 1h
    members: [user:a@example.com, user:b@example.com]
  speech:
    quota: {v5p-8: 4}
    member: group:speech@example.com
"""
STAY = "echo up; sleep 600"


@pytest.fixture(scope="module")
def admin(binary, tmp_path_factory, kubernetes_path):
    with open_laptop(binary, tmp_path_factory.mktemp("teams"), kubernetes_path, sandboxes=True) as laptop:
        laptop.write("demo.yaml", SPEC)
        laptop.create("--file demo.yaml")
        yield laptop


def member(admin, address, team, *groups):
    """The same machine, with a kubeconfig in which the user has only what `team set` has given."""
    config = yaml.safe_load((admin.clusters / "demo/kubeconfig").read_text())
    config["users"][0]["user"] |= {"as": address, "as-groups": list(groups)}
    file = admin.home / f"{address}.yaml"
    file.write_text(yaml.safe_dump(config))
    user = copy.copy(admin)
    user.env = admin.env | {"KUBECONFIG": str(file), "XPK_TEAM": team}
    user.do = lambda line, *more, **options: user.xpk(f"{line} --context xpk-local-demo", *more, **options)
    return user


def test_a_spec_makes_the_whole_cluster_and_then_has_nothing_to_do(admin):
    assert admin.create("--file demo.yaml --preview").out == "nothing to do\n"
    admin.write("live.yaml", admin.xpk(f"cluster describe {DEMO} --print-spec").out)
    assert admin.xpk("cluster create --file live.yaml --preview").out == "nothing to do\n"
    teams = {team["name"]: team for team in admin.xpk(f"team list {DEMO} --output json").json}
    assert [pool["quota"] for pool in teams["default"]["pools"]] == [4, 0, 0]
    assert teams["vision"]["members"] == ["user:a@example.com", "user:b@example.com"]


def test_every_command_of_a_member_works_with_the_role_that_it_is_given(admin):
    admin.xpk(
        f"storage attach data {DEMO} --team vision --type gcsfuse --size 1 --mount-point /data --readonly false",
        "--auto-mount=true",
    )
    user = member(admin, "a@example.com", "vision")
    for kind in ("v5p-8", "v6e-4", "n2-standard-32-1"):
        done = user.do(
            f"workload create --workload {kind} --device-type {kind} --follow", f"--command=touch /data/{kind}"
        )
        assert "may not" not in done.err
    user.write("job.sh", "#!/bin/bash\n#SBATCH --cpus-per-task=1 --mem=1G\nls /data\n")
    assert "n2-standard-32-1\nv5p-8\nv6e-4\n" in user.do("run job.sh").out
    assert "v5p-8" in user.do("shell", "--", "ls", "/data").out
    job = user.do("batch job.sh --output-format json").json["name"]

    user.do(f"workload create --workload stay {ONE_POD}", "--command", STAY)
    eventually(lambda: "up" in user.do("workload logs stay").out)
    assert user.do("workload exec stay", "--", "echo", "hi").out == "hi\n"
    described = user.do("workload describe stay --output json").json
    assert (described["team"], described["owner"]) == ("vision", "a@example.com")
    user.do(f"workload create --workload next {ONE_POD} --command true --after stay")
    eventually(lambda: user.do("workload describe next --output json").json["cause"] == "held")
    user.do("workload delete next")
    assert user.do("top --output json").json["only_namespace"] == "vision"
    assert "data" in user.do("storage list").out
    assert "vision" in user.do("team list").out
    for line in [
        *(f"workload {verb}" for verb in ("list", "list --mine", "wait v5p-8", "suspend stay", "resume stay")),
        *(f"job {verb}" for verb in ("ls", f"info {job}", f"logs {job}", f"cancel {job}")),
        *("info", "pool list", "shell stop", "workload delete --filter-by-status SUCCESSFUL --force"),
    ]:
        assert "orbidden" not in user.do(line).err
    assert admin.xpk(f"storage list {DEMO} --output json").json == []


def test_a_member_can_neither_see_nor_delete_the_work_of_another_team(admin):
    stranger = member(admin, "c@example.com", "speech", "speech@example.com")
    assert stranger.do("workload list --output json").json == []
    for line in ("workload list", "workload delete --workload stay", "workload logs stay", "job ls", "storage list"):
        assert "you are not a member of a team vision" in stranger.do(f"{line} --team vision", code=1).err
    for line in ("workload list --all-teams", "workload delete --workload stay --namespace vision", "team set speech"):
        assert "orbidden" in stranger.do(line, code=1).err
    for line in ("get jobsets", "get pods", "get workloads", "delete jobset stay"):
        assert "Forbidden" in stranger.kubectl(f"{line} --namespace=vision", code=1).err
    assert "stay" not in stranger.do("top --output json").out
    assert "Did you mean vision?" in stranger.do("workload list --team vison", code=1).err


def test_the_work_of_someone_else_is_replaced_only_with_a_word_of_whose_it_is(admin):
    colleague = member(admin, "b@example.com", "vision")
    assert colleague.do("workload list --mine --output json").json == []
    asked = colleague.do(f"workload create --workload stay {ONE_POD} --command true", stdin="n\n", code=1)
    assert "submitted by a@example.com" in asked.err
    assert "submitted by a@example.com" in colleague.do("workload delete", "--cluster=demo", stdin="n\n").err
    (listed,) = admin.workload("list --all-teams --workload stay --output json").json
    assert (listed["name"], listed["team"], listed["owner"]) == ("stay", "vision", "a@example.com")


def test_a_job_is_held_to_the_terms_of_its_team(admin):
    assert (
        "has 4 of v5p-8 and may borrow 0"
        in admin.start("big", "true", f"{ONE_POD} --team vision --num-slices 2", code=1).err
    )
    assert (
        "team vision allows 1h" in admin.start("long", "true", f"{ONE_POD} --team vision --time-limit 2h", code=1).err
    )
    admin.xpk(f"team set speech {DEMO} --max-time 2s")
    assert "maximum execution time" in admin.start("slow", STAY, f"{ONE_POD} --team speech --wait", code=125).out


def test_top_follows_the_cluster_with_watches_alone(admin):
    environment = admin.env | {"TERM": "xterm-256color"}
    with pexpect.spawn(
        str(admin.binary), ["top", *DEMO.split()], env=environment, dimensions=(24, 80), timeout=60
    ) as top:
        top.expect("Nothing waits")
        admin.start("behind", "true", f"{ONE_POD} --team vision")
        top.expect("quota that others hold")
        admin.kubectl("cordon demo-np-2-0")
        top.expect("1 broken")
        top.send("q")
        top.expect(pexpect.EOF)
    assert top.exitstatus == 0
    logs = [file.read_text() for file in admin.clusters.with_name("logs").iterdir()]
    (log,) = (text for text in logs if "watch=1" in text and "/nodes?" in text)
    assert len(re.findall(r"--raw=\S*/(?:nodes|workloads|clusterqueues)\?limit=", log)) == 3
    assert "B vision" in admin.xpk(f"top {DEMO}").out


def test_removing_a_team_lists_its_work_and_gives_its_quota_back(admin):
    admin.kubectl("create secret generic token --namespace=vision --from-literal=a=b")
    remove = f"team remove vision {DEMO}"
    declined = admin.xpk(remove, stdin="n\n")
    for item in ("vision/stay (running)", "vision/behind (queued)", "vision/token (Secret)"):
        assert item in declined.err
    admin.xpk(remove, stdin="y\n")
    assert admin.kubectl("get persistentvolumes --output=name").out == ""
    assert not [line for line in admin.pod_processes().values() if "sleep" in line]
    teams = {team["name"]: team for team in admin.xpk(f"team list {DEMO} --output json").json}
    assert [pool["quota"] for pool in teams["default"]["pools"]] == [8, 32, 4]
    assert "has no team vision" in admin.xpk(remove, code=1).err
    assert "orbidden" in member(admin, "a@example.com", "default").do("pool list", code=1).err


def test_a_team_with_a_rehearsal_can_be_removed(machine):
    machine.xpk(f"cluster create {DEMO} {ONE_POD}")
    machine.xpk(f"team set a {DEMO}")
    machine.submit("train", f"{ONE_POD} --team a")
    assert "a/train (rehearsed)" in machine.xpk(f"team remove a {DEMO} --force").err
    assert machine.kubectl("get pods --all-namespaces --output=name").out == ""
