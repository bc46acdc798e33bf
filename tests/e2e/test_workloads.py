"""`workload create`, `list` and `delete` on a cluster in the lab."""

import json
import random
from collections.abc import Iterator

import pytest

from harness import Lab, eventually

pytestmark = pytest.mark.records

CREATE = "workload create --cluster demo --tpu-type v5p-128 --docker-image lab.invalid/trainer:1 --command true"
LIST = "workload list --cluster demo"
DELETE = "workload delete --cluster demo"


@pytest.fixture(scope="module", autouse=True)
def cluster(lab: Lab) -> None:
    lab.xpk("cluster create --cluster demo --tpu-type v5p-128 --num-slices 2 --spot")


@pytest.fixture(autouse=True)
def no_workloads_left(lab: Lab) -> Iterator[None]:
    yield
    lab.kubectl("delete jobsets,workloads.kueue.x-k8s.io,jobs,pods --all --wait=false")


def states(lab: Lab, flags: str = "") -> dict[str, str]:
    return {item["name"]: item["state"] for item in lab.xpk(f"{LIST} --output json {flags}").json}


def submit(lab: Lab, *names: str) -> None:
    for name in names:
        lab.xpk(CREATE, f"--workload={name}")
    eventually(lambda: set(names) <= set(states(lab)))


def uid(lab: Lab, name: str) -> str:
    return lab.get(f"jobset {name}")["metadata"]["uid"]


def container(jobset: dict) -> dict:
    return jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--tpu-type v6e-16", "It has v5p-128."),
        ("--num-slices 3", "Pass --num-slices=2"),
        ("--output-manifest-file missing/folder.yaml", "cannot write missing/folder.yaml"),
    ],
)
def test_a_request_that_fails_leaves_the_workload_that_it_would_replace(lab: Lab, flags: str, complaint: str) -> None:
    submit(lab, "train")
    before = uid(lab, "train")
    assert complaint in lab.xpk(f"{CREATE} --workload train --quiet {flags}", code=1).err
    assert uid(lab, "train") == before


def test_a_job_that_the_api_server_would_refuse_is_not_submitted(lab: Lab) -> None:
    rule = {"apiGroups": ["batch"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["jobs"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "!object.metadata.name.startsWith('banned')", "message": "not here"}],
    }
    common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "ban"}}
    binding = {"policyName": "ban", "validationActions": ["Deny"]}
    for kind, spec in (("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)):
        lab.kubectl("create --filename=-", stdin=json.dumps(common | {"kind": kind, "spec": spec}))
    eventually(lambda: lab.kubectl("create job banned --image=i --dry-run=server", code=None).code)

    assert "not here" in lab.xpk(f"{CREATE} --workload banned", code=1).err
    assert lab.names("jobsets") == []


def test_replacing_a_workload_needs_consent(lab: Lab) -> None:
    submit(lab, "train")
    before = uid(lab, "train")
    assert "--force" in lab.xpk(f"{CREATE} --workload train", code=1).err
    lab.xpk(f"{CREATE} --workload train", stdin="n\n", code=1)
    assert "1 to add, 0 to change, 1 to destroy" in lab.xpk(f"{CREATE} --workload train --preview").out
    assert uid(lab, "train") == before

    lab.xpk(f"{CREATE} --workload train --command new", stdin="y\n")
    assert "new" in container(lab.get("jobset train"))["command"]


def test_tricky_text_is_stored_intact_both_directly_and_through_the_saved_yaml(lab: Lab) -> None:
    words = ["y", "No", "on", "null", "~", "007", "1e3", "0x1F", "1_000", "1.10", "1:30", "2026-01-01", "=", "<<"]
    pieces = [*words, *"\n\n\r\t '\"\\#:-|>&*!%{[,\x01\x7f\x85\xa0é\u2028\ufeff\U0001f600", "---"]
    generator = random.Random(1)
    mixed = ["".join(generator.choices(pieces, k=generator.randrange(5))) + "\n" * (n % 3 == 0) for n in range(400)]
    values = {f"V{index}": value for index, value in enumerate(pieces + mixed)}
    command = 'cat <<EOF\n  say "hi" # it\'s\nEOF\n'

    flags = [f"--env={name}={value}" for name, value in values.items()]
    lab.xpk(f"{CREATE} --workload no --output-manifest-file saved.yaml", f"--command={command}", *flags)

    reread = lab.kubectl("create --filename=saved.yaml --dry-run=client --output=json").json
    for jobset in (lab.get("jobset no"), reread):
        assert command in container(jobset)["command"]
        stored = {item["name"]: item.get("value", "") for item in container(jobset)["env"] if item["name"] in values}
        assert stored == values


def test_a_dry_runs_script_can_be_pasted(lab: Lab) -> None:
    script = lab.xpk(f"{CREATE} --workload pasted --dry-run", "--command=echo '$HOME' `a`\nEOF\n").out
    assert lab.names("jobsets") == []
    lab.run("sh", "-e", stdin=script)
    assert "echo '$HOME' `a`\nEOF\n" in container(lab.get("jobset pasted"))["command"]


def test_status_filters_go_by_the_true_state(lab: Lab) -> None:
    lab.fill(5)
    everything = states(lab)
    assert [everything[name] for name in sorted(everything)] == ["queued", "running", "succeeded", "failed", "evicted"]
    assert states(lab, "--filter-by-status RUNNING") == {"fill-00001": "running"}
    assert sorted(states(lab, "--filter-by-status FINISHED").values()) == ["failed", "succeeded"]
    assert states(lab, "--filter-by-status QUEUED --filter-by-job '4$'") == {"fill-00004": "evicted"}

    lab.xpk(f"{DELETE} --filter-by-status FINISHED --force")
    assert lab.names("jobsets") == ["fill-00000", "fill-00001", "fill-00004"]


def test_a_list_of_more_than_one_page_is_complete(lab: Lab) -> None:
    lab.fill(1010)
    queued = lab.xpk("workload list --cluster demo --filter-by-status QUEUED --output json").json[0]["name"]
    quick = lab.xpk(f"workload describe {queued} --cluster demo")
    assert "--holders" in quick.out
    pages = [argv[-1] for argv in quick.commands if "workloads?limit=1000" in argv[-1]]
    assert pages
    assert [path for path in pages if "fieldSelector" not in path] == []
    assert lab.xpk(f"workload describe {queued} --cluster demo --holders --output json").json["queue"]["position"]
    assert len(states(lab)) == 1010
    for resource in (
        "jobset.x-k8s.io/v1alpha2/namespaces/default/jobsets",
        "kueue.x-k8s.io/v1beta2/namespaces/default/workloads",
    ):
        lab.kubectl(f"delete --raw=/apis/{resource}")


def test_nothing_is_deleted_without_a_real_filter_and_consent(lab: Lab) -> None:
    names = ["other", "run-1", "run-2"]
    submit(lab, *names)

    assert lab.xpk(f"{DELETE} --filter-by-job= --force", code=2).calls == []
    assert lab.xpk(f"{DELETE} --force --dry-run").calls == []
    assert "--force" in lab.xpk(f"{DELETE} --filter-by-job run", code=1).err.splitlines()[-2]
    assert "run-1 (queued)" in lab.xpk(f"{DELETE} --force --preview").out
    assert "run-1" in lab.xpk(f"{DELETE} --workload run-1 --force --preview").out
    assert lab.xpk(f"{DELETE} --filter-by-job nothing").out == "Nothing was deleted.\n"
    assert "Did you mean run-1 or run-2?" in lab.xpk(f"{DELETE} --workload run", code=1).err
    offer = lab.xpk(DELETE, stdin="n\n").err
    assert all(name in offer for name in names)
    assert lab.names("jobsets") == names

    assert lab.xpk(f"{DELETE} --filter-by-job run --output json", stdin="y\n").json == {"deleted": ["run-1", "run-2"]}
    assert lab.names("jobsets") == ["other"]


def test_a_filter_leaves_a_job_of_another_kind_and_a_jobset_of_its_name(lab: Lab) -> None:
    submit(lab, "twin")
    (record,) = lab.names("workloads.kueue.x-k8s.io")
    owner = {"apiVersion": "ray.io/v1", "kind": "RayJob", "name": "twin", "uid": "u"}
    lab.kubectl("label jobset twin kueue.x-k8s.io/queue-name-")  # Else it would match, as one that awaits its record.
    patch = json.dumps({"metadata": {"ownerReferences": [owner]}})
    lab.kubectl(f"patch workloads.kueue.x-k8s.io {record} --type=merge --patch", patch)
    assert f"{record} is left alone" in lab.xpk(f"{DELETE} --filter-by-job twin --force").err
    assert lab.names("jobsets") == ["twin"]
