"""`xpk config`, and where the project, zone and cluster come from."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from harness import Shell


@pytest.fixture
def file(bare: Shell) -> Path:
    return bare.home / ".config/xpk/config.yaml"


def given(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True)
    file.write_text(text)


def test_a_setting_is_stored_listed_and_removed(bare: Shell, file: Path) -> None:
    bare.xpk("config set cluster-name no")
    assert yaml.safe_load(file.read_text()) == {"version": "v1", "configs": {"cluster-name": "no"}}
    assert bare.xpk("config get cluster-name").out == "no\n"
    assert bare.xpk("config list --output json").json == [{"key": "cluster-name", "value": "no"}]
    bare.xpk("config unset cluster-name")
    assert bare.xpk("config --project=p get cluster-name").out == "None\n"


def test_an_unknown_key_gets_a_suggestion(bare: Shell, file: Path) -> None:
    assert "Did you mean project-id?" in bare.xpk("config set project p", code=1).err
    assert not file.exists()


def test_keys_of_other_versions_are_kept(bare: Shell, file: Path) -> None:
    given(file, "version: v1\nconfigs:\n  batch-image: ubuntu\n")
    bare.xpk("config set zone us-east5-a")
    assert yaml.safe_load(file.read_text())["configs"] == {"batch-image": "ubuntu", "zone": "us-east5-a"}


@pytest.mark.parametrize("mode", ["--dry-run", "--preview"])
def test_showing_a_change_does_not_make_it(bare: Shell, mode: str) -> None:
    assert "Set zone to us-east5-a" in bare.xpk(f"config set zone us-east5-a {mode}").out
    assert not any(bare.home.iterdir())


@pytest.mark.parametrize("text", ["configs: [", "- a\n", "version: v2\n", "version: v1\nconfigs:\nzone: us-east5-a\n"])
def test_a_broken_file_is_named_and_never_overwritten(bare: Shell, file: Path, text: str) -> None:
    given(file, text)
    for line in ("config set zone us-east5-b", "workload list --cluster demo --dry-run"):
        assert str(file) in bare.xpk(line, code=1).err
    assert file.read_text() == text


def test_commands_at_once_lose_no_setting(bare: Shell) -> None:
    settings = {"cluster-name": "demo", "project-id": "p", "zone": "us-east5-a", "custom-binaries-path": "/opt"}
    with ThreadPoolExecutor(len(settings)) as pool:
        list(pool.map(lambda key: bare.xpk("config set", key, settings[key]), settings))
    assert {item["key"]: item["value"] for item in bare.xpk("config list --output json").json} == settings


def test_a_flag_beats_a_variable_which_beats_a_setting(bare: Shell, file: Path) -> None:
    given(file, "version: v1\nconfigs: {project-id: p1, zone: us-east1-a, cluster-name: c1}\n")
    variables = {"XPK_PROJECT": "p2", "XPK_ZONE": "us-east2-a", "XPK_CLUSTER": "c2"}

    def context(flags: str, env: dict[str, str]) -> str:
        return bare.xpk(f"workload list --dry-run --output json {flags}", env=env).json["steps"][0]["argv"][1]

    assert context("", dict.fromkeys(variables, "")) == "--context=gke_p1_us-east1_c1"
    assert context("--project= --zone= --cluster=", variables) == "--context=gke_p2_us-east2_c2"
    assert context("--project p3 --zone us-east3-a --cluster c3", variables) == "--context=gke_p3_us-east3_c3"


def test_deleting_by_filter_takes_the_cluster_from_the_flag_alone(bare: Shell) -> None:
    result = bare.xpk("workload delete --filter-by-job train --force", env={"XPK_CLUSTER": "demo"}, code=2)
    assert "--cluster is required" in result.err


def test_programs_are_looked_for_in_the_custom_folder_first(bare: Shell) -> None:
    bare.install("gcloud", "echo 'ERROR: the custom one' >&2; exit 1")
    bare.xpk("config set custom-binaries-path", bare.env["PATH"])
    assert "the custom one" in bare.xpk("workload list --cluster demo", env={"PATH": ""}, code=1).err
