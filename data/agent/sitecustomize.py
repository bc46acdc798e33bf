"""Python loads this in every pod of a local cluster. It changes nothing for a program without JAX.

JAX is written for machines of its own. Here its processes share one, and someone waits for the
answer. The changes use JAX's private names, so each is left out if a version lacks them.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from types import ModuleType, TracebackType

TYPE_CHECKING = False  # Importing typing would slow every start of Python.
if TYPE_CHECKING:
    from typing import Any, NoReturn

OWN_ADDRESS = os.environ.get("XPK_POD_ADDRESS", "127.0.0.1")
LEADER = os.environ.get("XPK_LEADER_ADDRESS", OWN_ADDRESS)
SECONDS_TO_CLEAN_UP = 2
SECONDS_FOR_PEERS = 5  # By then the cluster has acted on the first failure, and not on theirs.
ABORTED = 134


def in_background(action: Callable[[], None]) -> None:
    import threading

    threading.Thread(target=action, daemon=True).start()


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


def leave_soon(distributed: Any, code: int) -> None:
    """A process that fails would wait five minutes for its peers at its exit, and then abort."""
    import contextlib
    import socket

    def raise_flag_and_leave() -> None:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as flag:
            with contextlib.suppress(OSError):  # A peer has failed too.
                flag.bind(failure_flag(distributed))
            leave_after(SECONDS_TO_CLEAN_UP, code)

    if code != 0 and distributed.global_state.client is not None:
        in_background(raise_flag_and_leave)


def follow_failed_peers(distributed: Any, runtime: Any) -> None:
    """The others would abort too, but only after 100 seconds, and JAX ignores SIGTERM."""
    import socket
    import time

    make_client = runtime.get_distributed_runtime_client

    def watch() -> None:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
            while probe.connect_ex(failure_flag(distributed)) != 0:
                time.sleep(SECONDS_TO_CLEAN_UP / 4)
        leave_after(SECONDS_FOR_PEERS, ABORTED)

    def client(*arguments: Any, **options: Any) -> Any:
        in_background(watch)
        return make_client(*arguments, **options)

    runtime.get_distributed_runtime_client = client


def fail_fast(distributed: Any) -> None:
    import builtins

    print_exception = sys.excepthook

    def excepthook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        print_exception(kind, error, trace)
        if not hasattr(sys, "ps1"):  # At a prompt, Python goes on.
            leave_soon(distributed, 1)

    class Exit(SystemExit):
        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            # The interpreter reads the code with no frame left once nothing has caught this.
            if name == "code" and sys._getframe().f_back is None:
                leave_soon(distributed, value if isinstance(value, int) else int(value is not None))
            return value

    def exit_(code: object = None) -> NoReturn:
        # A thread ends in silence only for SystemExit itself.
        import threading

        raise (Exit if threading.current_thread() is threading.main_thread() else SystemExit)(code)

    sys.excepthook = excepthook
    for module, name in ((sys, "exit"), (builtins, "exit"), (builtins, "quit")):
        setattr(module, name, exit_)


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
    fail_fast(distributed)
    for change in (follow_failed_peers, stay_on_loopback, tell_slices_apart):
        with contextlib.suppress(AttributeError):
            change(distributed, runtime)


class JaxFinder:
    """Calls `adapt` once JAX has loaded the module."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "jax._src.distributed" else None
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_adapt(module: ModuleType) -> None:
                load(module)
                adapt(module)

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
