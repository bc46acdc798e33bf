"""Getting the managers of JobSet and Kueue, and what happens when they are missing or broken. It needs no real ones."""

import functools
import http.server
import io
import json
import os
import shutil
import tarfile
import threading

import pytest
import yaml

from harness import ROOT, require
from laptop import DEMO, ONE_POD, open_laptop
from registry import serving_registry

PINS = yaml.safe_load((ROOT / "data/pins.yaml").read_text())
VERSIONS = {name: PINS[name]["version"] for name in ("jobset", "kueue")}
CREATE = f"cluster create {DEMO} {ONE_POD}"
IDLE = "exec /bin/sleep 600"


def write_manifest(folder, name, image):
    """As little of a release as xpk reads."""
    config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
    config["data"] = {"controller_manager_config.yaml": "kind: Configuration\n"}
    deployment = {"kind": "Deployment", "spec": {"template": {"spec": {"containers": [{"image": image}]}}}}
    (folder / f"{name}-{VERSIONS[name]}.yaml").write_text(yaml.safe_dump_all([config, deployment]))


def write_managers(folder, **scripts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, version in VERSIONS.items():
        write_manifest(folder, name, f"{name}:{version}")
        (folder / name).write_text(f"#!/bin/sh\n{scripts.get(name, IDLE)}\n")
        (folder / name).chmod(0o755)
    return folder


def test_a_folder_that_lacks_a_file_is_refused_before_anything_starts(bare):
    tools = write_managers(bare.home / ".local/share/xpk/tools/bin")
    assert "Start the manager of kueue" in bare.xpk(f"{CREATE} --run --dry-run").out
    assert "Start the driver" in bare.xpk(f"{CREATE} --run --controllers built-in --dry-run").out
    assert "manager of kueue" not in bare.xpk(f"try {ONE_POD} --dry-run -- true").out
    cubes = f"cluster create {DEMO} --run --tpu-type tpu7x-4x4x4 --super-slicing --reservation none"
    assert "Pass --controllers built-in" in bare.xpk(cubes, code=2).err
    assert "needs --run" in bare.xpk(f"{CREATE} --controllers {tools}", code=2).err
    assert "need --local" in bare.xpk(f"cluster create --cluster demo {ONE_POD} --controllers {tools}", code=2).err

    (tools / "kueue").chmod(0o644)
    (tools / f"jobset-{VERSIONS['jobset']}.yaml").unlink()
    complaint = f"lacks jobset-{VERSIONS['jobset']}.yaml, the program kueue"
    assert complaint in bare.xpk(f"{CREATE} --run", code=2).err
    assert complaint in bare.xpk("doctor --local", code=1).out
    assert not (bare.home / ".local/state/xpk/local/demo").exists()


def test_a_broken_manager_is_named_with_its_log_and_leaves_no_process(binary, tmp_path, kubernetes_path):
    with open_laptop(binary, tmp_path, kubernetes_path, sandboxes=False) as laptop:
        folder = write_managers(tmp_path / "managers", kueue="echo no such flag; exit 1")
        create = f"{CREATE} --run --controllers {folder}"
        error = laptop.xpk(create, code=1).err
        assert f"{folder}/kueue stopped as it started" in error
        assert "no such flag" in error
        assert laptop.processes() == {}
        assert not (laptop.clusters / "demo").exists()

        laptop.xpk(CREATE)
        before = laptop.processes()
        write_managers(folder, jobset=f"echo '{json.dumps({'gitVersion': 'v0.8.0'})}'; {IDLE}")
        assert f"{folder}/jobset is v0.8.0, and xpk needs {VERSIONS['jobset']}" in laptop.xpk(create, code=1).err
        write_manifest(folder, "kueue", "kueue:v0.12.2")
        assert "The version of its manager is v0.12.2" in laptop.xpk(create, code=1).err
        assert laptop.processes() == before
        assert "placed 1 of 1" in laptop.start("still", "true", ONE_POD).out


@pytest.fixture
def releases(tmp_path):
    """A folder, and its address."""
    (folder := tmp_path / "releases").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_script_takes_all_four_files_or_none(bare, releases, tmp_path):
    require("crane", "curl", "docker-registry")
    folder, address = releases
    tools = bare.home / ".local/share/xpk/tools/bin"
    env = {"PATH": os.environ["PATH"], "XPK_CONTROLLER_RELEASES": address}
    with serving_registry(bare, tmp_path) as port:
        for name, version in VERSIONS.items():
            image = f"127.0.0.1:{port}/{name}:{version}"
            write_manifest(folder, name, image)
            assert "error: could not" in bare.run(ROOT / "scripts/get-controllers", env=env, code=1).err
            assert list(tools.iterdir()) == []
            with tarfile.open(tmp_path / "layer.tar", "w") as layer:
                entry = tarfile.TarInfo("manager")
                entry.size = len(name)
                layer.addfile(entry, io.BytesIO(name.encode()))
            bare.run(shutil.which("crane"), "append", f"--new_layer={tmp_path}/layer.tar", f"--new_tag={image}")
        bare.run(ROOT / "scripts/get-controllers", env=env)
    assert [(tools / name).read_text() for name in VERSIONS] == list(VERSIONS)
    assert f"a new cluster gets the real managers in {tools}" in bare.xpk("doctor --local", code=1).out
