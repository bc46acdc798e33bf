"""Fixtures for tests of the built program, which XPK_BINARY names."""

import os
import shutil
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.register_assert_rewrite("clusters", "harness", "jobs", "laptop", "pages")

from harness import KUBERNETES, ROOT, Lab, Shell, cannot_run, require, running_lab  # noqa: E402
from jobs import make_cluster, remove_all  # noqa: E402
from machine import Machine  # noqa: E402

# A background job of a shell ignores SIGINT, and nohup SIGHUP. xpk would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """.ci/run runs the tests as in a user's clone, and then those marked `records` with the records."""
    needy = [item for item in items if "records" in getattr(item, "fixturenames", ())]
    if os.environ.get("XPK_WITHOUT_RECORDS"):
        config.hook.pytest_deselected(items=needy)
        items[:] = [item for item in items if item not in needy]


def pytest_itemcollected(item: pytest.Item) -> None:
    if "records" in getattr(item, "fixturenames", ()):
        item.add_marker("records")


@pytest.fixture(scope="session")
def records() -> Path:
    """The folder beside the checkout with the real CRDs, and with what upstream, TensorFlow and JAX do."""
    if not (folder := ROOT.parent / "shared").is_dir():
        cannot_run(f"there is no {folder}")
    return folder


@pytest.fixture(scope="session")
def controllers() -> Path:
    """The folder with the real managers. No package has them, so CI too may lack them."""
    if not os.environ.get("XPK_CONTROLLERS"):
        pytest.skip("XPK_CONTROLLERS names no folder with the real JobSet and Kueue; scripts/get-controllers fills one")
    return Path(os.environ["XPK_CONTROLLERS"]).resolve(strict=True)


@pytest.fixture(scope="session")
def release() -> Path:
    """The sources of the last release, with its program in build."""
    folder = Path(os.environ.get("XPK_RELEASE", ""))
    if not os.environ.get("XPK_RELEASE") or not (folder / "build/xpk").exists():
        cannot_run("XPK_RELEASE names no built release; scripts/test builds one from the history of a whole clone")
    return folder


@pytest.fixture(scope="session")
def binary() -> Path:
    if not os.environ.get("XPK_BINARY"):
        cannot_run("XPK_BINARY is not set; scripts/test sets it")
    return Path(os.environ["XPK_BINARY"]).resolve(strict=True)


@pytest.fixture
def bare(binary: Path, tmp_path: Path) -> Shell:
    """An empty home and working folder, and no program on PATH."""
    for name in ("home", "work", "bin"):
        (tmp_path / name).mkdir()
    return Shell(binary, tmp_path / "work", {"HOME": str(tmp_path / "home"), "PATH": str(tmp_path / "bin")})


@pytest.fixture(scope="session")
def kubernetes_path() -> str:
    """A PATH that has the Kubernetes programs, for tests of the local cluster."""
    require(*KUBERNETES)
    return os.pathsep.join(dict.fromkeys(str(Path(shutil.which(name) or "").parent) for name in KUBERNETES))


@pytest.fixture
def machine(binary: Path, tmp_path: Path, kubernetes_path: str) -> Iterator[Machine]:
    machine = Machine(binary, tmp_path, kubernetes_path)
    yield machine
    machine.close()


@pytest.fixture(scope="session")
def jax() -> Path:
    """The folder of a python3 that has JAX."""
    folder = Path(os.environ.get("XPK_JAX", ""))
    if not (folder / "python3").exists():
        cannot_run("XPK_JAX names no folder with a python3; scripts/test gets one from conda-forge or pip")
    return folder


@pytest.fixture(scope="module")
def start_lab(binary: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Lab]]:
    """Starts a lab with options of tests/lab/run, such as "--pool-seconds=30". It lasts until the module ends."""
    require("gcloud", *KUBERNETES)
    with ExitStack() as stack:

        def start(*options: str, warm: bool = True) -> Lab:
            options += ("--warm-gcloud",) * warm
            return stack.enter_context(running_lab(binary, tmp_path_factory.mktemp("work"), *options))

        yield start


@pytest.fixture(scope="module")
def lab(start_lab: Callable[..., Lab]) -> Lab:
    """The lab that the tests of a module share. Its clusters share one control plane."""
    return start_lab()


@pytest.fixture(scope="module")
def demo_cluster(lab: Lab) -> None:
    make_cluster(lab)


@pytest.fixture
def demo(lab: Lab, demo_cluster: None) -> Iterator[Lab]:
    """The module's lab, with the cluster demo and no workloads."""
    yield lab
    remove_all(lab)
