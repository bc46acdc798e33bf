"""Each way to install xpk gives one that works."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from harness import ROOT, cannot_run, require

EXTRAS = [
    "share/man/man1/xpk-workload-create.1",
    "share/bash-completion/completions/xpk",
    "share/fish/vendor_completions.d/xpk.fish",
    "share/xpk/spec.schema.json",
    "share/doc/xpk/docs/workloads.md",
]


def package(shell, pattern):
    if not (found := list(shell.binary.parent.glob(f"packages/{pattern}"))):
        cannot_run(f"there is no {pattern}; scripts/package makes it")
    return found[0]


def from_deb(shell, root):
    require("dpkg-deb")
    shell.run(shutil.which("dpkg-deb"), "--extract", package(shell, "*.deb"), root, env={"PATH": "/usr/bin:/bin"})
    assert (root / "usr/share/zsh/vendor-completions/_xpk").exists()
    return root / "usr"


def from_tarball(shell, root):
    shutil.unpack_archive(package(shell, "*.tar.gz"), root)
    return next(root.iterdir())


def from_wheel(shell, root):
    shell.run(sys.executable, "-m", "venv", root)
    shell.run(root / "bin/pip", "install", "--no-index", "--disable-pip-version-check", package(shell, "*.whl"))
    assert "Name: xpk" in shell.run(root / "bin/pip", "show", "xpk").out
    assert "xpk_version" in shell.run(root / "bin/python", "-m", "xpk", "version").out
    return root


def from_a_git_url(shell, root):
    """pip builds the last commit, with the options and the compiler's cache of the program under test."""
    require("git")
    if not (ROOT / ".git").exists():
        cannot_run("this is no clone")
    options = re.findall(r"^XPK_WERROR:.*", (shell.binary.parent / "CMakeCache.txt").read_text(), re.MULTILINE)
    env = os.environ | {"CMAKE_ARGS": f"-D{options[0]}", "CMAKE_GENERATOR": "Ninja", "PIP_NO_CACHE_DIR": "yes"}
    env |= {"CCACHE_BASEDIR": str(shell.folder), "TMPDIR": str(shell.folder)}
    shell.run(sys.executable, "-m", "venv", root)
    install = [root / "bin/pip", "install", "--no-index", "--disable-pip-version-check", f"git+{ROOT.as_uri()}"]
    subprocess.run(install, env=env, check=True)  # With nothing in that cache, it takes minutes.
    return root


def from_the_build(shell, root):
    require("cmake")
    shell.run(shutil.which("cmake"), "--install", shell.binary.parent, "--prefix", root)
    return root


@pytest.mark.parametrize("install", [from_deb, from_tarball, from_wheel, from_a_git_url, from_the_build])
def test_an_installed_xpk_places_a_workload_and_runs_a_job(machine, install):
    prefix = install(machine, machine.folder / "installed")
    assert [name for name in EXTRAS if not (prefix / name).is_file()] == []
    machine.binary = prefix / "bin/xpk"
    needs_the_checkout = bytes(ROOT / "data") in machine.binary.read_bytes()
    assert not needs_the_checkout
    machine.run(
        sys.executable,
        prefix / "share/xpk/xpk.py",
        *["cluster", "create", "--local", "--cluster", "demo", "--tpu-type", "v5p-16"],
    )
    assert "placed 2 of 2 pods" in machine.submit("train", "--tpu-type v5p-16").out
    assert "\nworker 0\n" in machine.xpk("try --tpu-type v5p-16 --command", "echo worker $TPU_WORKER_ID").out


def test_a_copy_of_the_launcher_hands_over_arguments_input_and_exit_code(bare):
    launcher = shutil.copy(ROOT / "packaging/xpk.py", bare.folder)
    assert "not on PATH" in bare.run(sys.executable, launcher, "version", code=1).err
    bare.install("xpk", 'read -r answer; printf "%s|" "$@" "$answer"; exit 125')
    assert bare.run(sys.executable, launcher, "a b", "", stdin="y\n", code=125).out == "a b||y|"
