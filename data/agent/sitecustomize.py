"""Python loads this in every pod of a local cluster. It changes nothing for a program without JAX.

JAX is written for machines of its own. Here its processes share one, and someone waits for the
answer. The changes use JAX's private names, so each is left out if a version lacks them.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

TYPE_CHECKING = False  # Importing typing would slow every start of Python.
if TYPE_CHECKING:
    from typing import Any, NoReturn

OWN_ADDRESS = os.environ.get("XPK_POD_ADDRESS", "127.0.0.1")
LEADER = os.environ.get("XPK_LEADER_ADDRESS", OWN_ADDRESS)
SECONDS_TO_BE_SEEN = 2
SECONDS_FOR_PEERS = 5  # By then the cluster has acted on the first failure, and not on theirs.
ABORTED = 134


def leave_after(seconds: float, code: int) -> NoReturn:
    import time

    time.sleep(seconds)
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)


def failure_flag(distributed: Any) -> str:
    """The name of a socket that exists while a process of this job is failing."""
    port = distributed.global_state.coordinator_address.rpartition(":")[2]
    return f"\0xpk-failed-{LEADER}:{port}"


def exit_code_for(error: BaseException | None) -> int:
    if not isinstance(error, SystemExit):
        return int(error is not None)
    return error.code if isinstance(error.code, int) else int(error.code is not None)


def watch_uncaught_exits() -> list[SystemExit]:
    """No hook hears of those. But the interpreter reads the code of one, with no frame left."""
    import ctypes
    import gc

    uncaught: list[SystemExit] = []
    [attributes] = gc.get_referents(vars(SystemExit))
    field = attributes["code"]

    def read(error: SystemExit) -> object:
        if sys._getframe().f_back is None:
            uncaught.append(error)
        return field.__get__(error)

    attributes["code"] = property(read, field.__set__)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(SystemExit))
    return uncaught


def fail_fast(distributed: Any) -> None:
    """As JAX shuts down, a process that fails would wait five minutes for its peers, and then abort.

    Python ends its threads first, and then runs the exit handlers, newest first. So the program's
    own clean-up is done by the time of this one, and JAX's has not begun.
    """
    import atexit
    import contextlib
    import socket

    state, uncaught_exits = distributed.global_state, watch_uncaught_exits()
    shut_down = state.shutdown

    def has_peers() -> bool:
        return state.client is not None and state.num_processes > 1

    def shut_down_unless_failing() -> None:
        if not has_peers() or exit_code_for(sys.exc_info()[1]) == 0:  # It may be in a `finally`.
            shut_down()

    def leave_if_failed() -> None:
        error = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)  # A prompt goes on.
        code = exit_code_for(uncaught_exits[-1] if uncaught_exits else error)
        if code != 0 and has_peers():
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as flag:
                with contextlib.suppress(OSError):  # A peer has failed too.
                    flag.bind(failure_flag(distributed))
                leave_after(SECONDS_TO_BE_SEEN, code)

    state.shutdown = shut_down_unless_failing
    atexit.register(leave_if_failed)


def follow_failed_peers(distributed: Any, runtime: Any) -> None:
    """The others would abort too, but only after 100 seconds, and JAX ignores SIGTERM."""
    import socket
    import threading
    import time

    make_client = runtime.get_distributed_runtime_client

    def watch() -> None:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
            while probe.connect_ex(failure_flag(distributed)) != 0:
                time.sleep(SECONDS_TO_BE_SEEN / 4)
        time.sleep(SECONDS_FOR_PEERS)
        print("xpk: a peer has failed, so this process aborts.", file=sys.stderr)
        leave_after(0, ABORTED)

    def client(*arguments: Any, **options: Any) -> Any:
        threading.Thread(target=watch, daemon=True).start()
        return make_client(*arguments, **options)

    runtime.get_distributed_runtime_client = client


def stay_on_loopback(distributed: Any, runtime: Any) -> None:
    """By default the coordinator listens on every interface, and Gloo where the host's name leads."""
    import socket

    make_service, make_collectives = runtime.get_distributed_runtime_service, runtime.make_gloo_tcp_collectives

    def service(_address: str, *arguments: Any, **options: Any) -> Any:
        host, _, port = distributed.global_state.coordinator_address.rpartition(":")
        address = socket.gethostbyname(host)
        return make_service(f"{address if address.startswith('127.') else OWN_ADDRESS}:{port}", *arguments, **options)

    def collectives(*arguments: Any, **options: Any) -> Any:
        return make_collectives(*arguments, **{"hostname": OWN_ADDRESS, **options})

    runtime.get_distributed_runtime_service, runtime.make_gloo_tcp_collectives = service, collectives


def tell_slices_apart(distributed: Any, runtime: Any) -> None:
    """JAX does that by the boot id, which only a sandbox can change."""
    slices = int(os.environ.get("XPK_SLICES", "1"))
    if slices > 1:
        runtime.Device.slice_index = property(
            lambda device: device.process_index * slices // distributed.global_state.num_processes
        )


def adapt(distributed: Any) -> None:
    import contextlib

    runtime = getattr(distributed, "_jax", None) or getattr(distributed, "xla_extension", None)
    with contextlib.suppress(AttributeError):
        fail_fast(distributed)
    for change in (follow_failed_peers, stay_on_loopback, tell_slices_apart):
        with contextlib.suppress(AttributeError):
            change(distributed, runtime)


class JaxFinder:
    """Calls `adapt` once JAX has loaded the module that registers its exit handler."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "jax._src.api" else None
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_adapt(module: ModuleType) -> None:
                load(module)
                adapt(importlib.import_module("jax._src.distributed"))

            spec.loader.exec_module = load_and_adapt  # type: ignore[method-assign]
        return spec


def run_the_hidden_one() -> None:
    """This file takes the place of the environment's own sitecustomize."""
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, JaxFinder())
run_the_hidden_one()
