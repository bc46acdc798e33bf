"""Building and checking images, with the real crane and gcloud and a real registry."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import Lab, Result, Shell, cannot_run
from jobs import CREATE, Job, make_cluster, remove_all
from registry import Registry, running_registry

BUILD = f"{CREATE} --workload train"


@pytest.fixture(scope="module")
def registry(lab: Lab, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Registry]:
    if missing := [name for name in ("crane", "docker-registry", "openssl") if not shutil.which(name)]:
        cannot_run(f"not on PATH: {', '.join(missing)}")
    make_cluster(lab)
    lab.env["USER"] = "John.Doe"
    with running_registry(lab, tmp_path_factory.mktemp("registry")) as running:
        running.add("python:3.10")
        yield running


@pytest.fixture
def code(lab: Lab, registry: Registry, tmp_path: Path) -> Iterator[Path]:
    """The script directory, which is the current one."""
    folder = tmp_path / "my, code"
    (folder / "lib").mkdir(parents=True)
    (folder / "train.py").write_text("print('step')\n")
    (folder / "lib/model.py").write_text("layers = 4\n")
    lab.folder, before = folder, lab.folder
    yield folder
    lab.folder = before
    remove_all(lab)


def stored_image(lab: Lab) -> str:
    pod = lab.get("jobset train")["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]
    return pod["containers"][0]["image"]


def test_the_directory_is_added_to_the_base_and_runs_by_digest(lab: Lab, registry: Registry, code: Path) -> None:
    (code / ".dockerignore").write_bytes(b"\xef\xbb\xbf.*\r\n\r\n*.log\r\n")
    (code / "run.log").write_text("left out")
    (code / "lib/kept.log").write_text("kept")

    result = lab.xpk(f"{BUILD} --output json", env={"TMPDIR": str(code)})

    image = stored_image(lab)
    assert re.fullmatch("gcr.io/lab-project/john-doe-runner@sha256:[0-9a-f]{64}", image)
    assert result.json["image"] == image
    assert registry.files(image) == {
        "base": b"python:3.10",
        "app/train.py": b"print('step')\n",
        "app/lib/model.py": b"layers = 4\n",
        "app/lib/kept.log": b"kept",
    }
    assert lab.run("crane", "config", image).json["config"]["WorkingDir"] == "/app"
    assert f"xpk-{image.split(':')[1][:12]}" in lab.run("crane", "ls", image.split("@")[0]).out.split()
    assert result.calls_of("gcloud") == []
    assert list(code.glob("xpk-*")) == []


def test_without_a_dockerignore_what_git_ignores_is_left_out(lab: Lab, registry: Registry, code: Path) -> None:
    lab.run("git", "init", "--quiet")
    (code / ".gitignore").write_text("*.ckpt\n")
    for name in (".env", "lib/1.ckpt"):
        (code / name).touch()
    assert "Left out .env, .git, lib/1.ckpt." in lab.xpk(BUILD).err
    assert set(registry.files(stored_image(lab))) == {"base", "app/.gitignore", "app/train.py", "app/lib/model.py"}


def test_an_unchanged_directory_uploads_nothing(lab: Lab, registry: Registry, code: Path) -> None:
    first = lab.xpk(f"{BUILD} --output json").json["image"]
    uploads = registry.uploads()
    assert uploads > 0
    os.utime(code / "train.py", (1, 1))

    assert lab.xpk(f"{BUILD} --force --output json").json["image"] == first
    assert registry.uploads() == uploads

    (code / "train.py").write_text("print('STEP')\n")
    assert lab.xpk(f"{BUILD} --force --output json").json["image"] != first


def test_a_sweep_pushes_one_image_and_a_rerun_takes_that(lab: Lab, registry: Registry, code: Path) -> None:
    result = lab.xpk(f"{BUILD} --sweep LR=1,2,3 --sweep SEED=0,1 --verbose --output json")
    assert result.err.count("crane mutate") == 1
    assert sum("--dry-run=server" in argv for argv in result.commands) == 2
    jobs = [jobset["spec"]["replicatedJobs"][0]["template"] for jobset in lab.get("jobsets")["items"]]
    assert [job["spec"]["template"]["spec"]["containers"][0]["image"] for job in jobs] == [result.json["image"]] * 6

    remove_all(lab)
    (code / "train.py").write_text("print('changed')\n")
    again = lab.xpk("workload rerun train-4 --workload train --cluster demo --verbose")
    assert (stored_image(lab), "crane" in again.err) == (result.json["image"], False)


@pytest.mark.parametrize("image", ["gcr.io/lab-project/ready:1", "python:3.11"])
def test_a_rerun_has_the_digest_of_a_tag_that_has_moved(lab: Lab, registry: Registry, code: Path, image: str) -> None:
    registry.add(image)
    digest = lab.run("crane", "digest", image).out.strip()
    lab.xpk(f"{BUILD} --docker-image {image}")
    assert lab.xpk("workload describe train --cluster demo --output json").json["image_digest"] == digest
    lab.run("crane", "mutate", image, "--label=moved=yes")
    lab.xpk("workload rerun train --cluster demo --force")
    assert stored_image(lab) == f"{image}@{digest}"


def test_the_repository_comes_from_the_flag_or_else_the_setting(lab: Lab, code: Path) -> None:
    lab.xpk("config set image-repository us-docker.pkg.dev/lab-project/set")
    try:
        lab.xpk(BUILD)
        assert stored_image(lab).startswith("us-docker.pkg.dev/lab-project/set/john-doe-runner@")
        lab.xpk(f"{BUILD} --force --image-repository us-docker.pkg.dev/lab-project/given/")
        assert stored_image(lab).startswith("us-docker.pkg.dev/lab-project/given/john-doe-runner@")
    finally:
        lab.xpk("config unset image-repository")


def test_a_base_that_only_docker_has_is_pushed_through_docker(lab: Lab, registry: Registry, code: Path) -> None:
    # There is no Docker daemon, so a script plays one that holds one image.
    registry.add("gcr.io/daemon/content")
    lab.install(
        "docker",
        """case "$*" in
          "image inspect local_base")
            echo '[{"Id": "sha256:0123456789abcdef", "Os": "linux", "Architecture": "amd64"}]' ;;
          "tag sha256:0123456789abcdef "*) echo "$3" >"$TMPDIR/tagged" ;;
          "push --quiet $(cat "$TMPDIR/tagged")") crane copy gcr.io/daemon/content "$3" ;;
          *) echo "No such image" >&2; exit 1 ;;
        esac""",
    )
    lab.xpk(f"{BUILD} --base-docker-image local_base")
    files = registry.files(stored_image(lab))
    assert (files["base"], files["app/train.py"]) == (b"gcr.io/daemon/content", b"print('step')\n")


def test_a_google_hosted_image_is_checked_unless_the_user_says_not_to(lab: Lab, registry: Registry, code: Path) -> None:
    registry.add("us-docker.pkg.dev/lab-project/images/trainer:1")
    assert (
        len(lab.xpk(f"{BUILD} --docker-image us-docker.pkg.dev/lab-project/images/trainer:1").calls_of("gcloud")) == 1
    )
    assert lab.xpk(f"{BUILD} --force --docker-image gcr.io/lab-project/no:1 --skip-validation").calls_of("gcloud") == []


def unprivileged(lab: Lab, line: str) -> Result:
    """Root reads any file, unless it gives that power up."""
    powerless = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    return lab.run(*powerless, lab.binary, *line.split(), code=1)


def test_a_request_that_fails_uploads_nothing_and_spares_the_old_workload(
    lab: Lab, registry: Registry, code: Path
) -> None:
    registry.add("gcr.io/lab-project/from-a-mac", "linux/arm64")
    job = Job.submit(lab, "train")
    before = job.uid, registry.uploads()
    for flags, complaint in {
        "--docker-image gcr.io/lab-project/absent:1": "cannot find the image gcr.io/lab-project/absent:1",
        "--base-docker-image absent": "cannot find the base image absent",
        "--base-docker-image gcr.io/lab-project/from-a-mac": "is for linux/arm64, and the VMs are linux/amd64",
        "--image-repository refused.invalid/images": "could not push the image",
        "--num-slices 3": "Pass --num-slices=2",
    }.items():
        assert complaint in lab.xpk(f"{BUILD} --quiet {flags}", code=1).err
    (code / "lib/model.py").chmod(0)
    assert f"cannot pack {code}/lib/model.py: Permission denied" in unprivileged(lab, f"{BUILD} --quiet").err
    assert (job.uid, registry.uploads()) == before


def test_a_preview_or_a_refusal_uploads_nothing(lab: Lab, registry: Registry, code: Path) -> None:
    Job.submit(lab, "train")
    (code / "new.py").write_text("never pushed")
    uploads = registry.uploads()
    assert "+ Push the image gcr.io/lab-project/john-doe-runner\n" in lab.xpk(f"{BUILD} --preview").out
    assert "Nothing was changed." in lab.xpk(BUILD, stdin="n\n", code=1).err
    assert registry.uploads() == uploads


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--script-dir=", "--script-dir cannot be ''"),
        ("--script-dir absent", "No such file or directory"),
        ("--base-docker-image=", "--base-docker-image cannot be ''"),
        ("--docker-image a --script-dir .", "--docker-image excludes"),
        ("--image-repository images", "--image-repository cannot be 'images'"),
        ("--context kind", "Pass --image-repository"),
    ],
)
def test_a_bad_build_is_refused_before_any_program_starts(bare: Shell, flags: str, complaint: str) -> None:
    assert complaint in bare.xpk(f"{BUILD} {flags}", code=2).err


def test_a_dry_run_pushes_before_it_submits(bare: Shell) -> None:
    steps = bare.xpk(f"{BUILD} --project example.com:p --dry-run --output json").json["steps"]
    assert [step["argv"][:2] for step in steps if step["effect"] == "add"] == [
        ["crane", "mutate"],
        ["kubectl", "--context=gke_example.com:p_<REGION>_demo"],
    ]
    assert "gcr.io/example.com/p/unknown-runner@sha256:<DIGEST>" in str(steps[-1]["objects"])
