"""Times examples/train.py on a local cluster and by hand, and looks at the idle daemons. scripts/bench-run runs it."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SHAPE = "--tpu-type v5p-16 --num-slices 2"
DEMO = "--local --cluster demo"
RUNS, IDLE_SECONDS = 7, 60


def xpk(line: str, *more: str) -> str:
    argv = [sys.argv[1], *line.split(), *more]
    return subprocess.run(argv, cwd=EXAMPLES, check=True, capture_output=True, text=True).stdout


def by_hand() -> None:
    common = {"JAX_FORCE_TPU_INIT": "1", "TPU_SKIP_MDS_QUERY": "1", "JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "4"}
    common |= {"TPU_WORKER_HOSTNAMES": "localhost,localhost", "MEGASCALE_NUM_SLICES": "2"}
    common |= dict.fromkeys(("JAX_COORDINATOR_ADDRESS", "JAX_COORDINATOR_BIND_ADDRESS"), "127.0.0.1:8476")
    common |= {"MEGASCALE_COORDINATOR_ADDRESS": "localhost", "PATH": os.environ["PATH"]}
    processes = [
        subprocess.Popen(
            ["python3", EXAMPLES / "train.py"],
            env=common | {"MEGASCALE_SLICE_ID": str(index // 2), "TPU_WORKER_ID": str(index % 2)},
            stdout=subprocess.DEVNULL,
        )
        for index in range(4)
    ]
    if any([process.wait() for process in processes]):  # noqa: C419  # All are waited for.
        raise RuntimeError("train.py failed")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def daemons(home: str) -> dict[str, Path]:
    """Their folders in /proc, by role."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            argv = (entry / "cmdline").read_text().split("\0")
            if argv[1] == "__agent" and argv[2].startswith(home):
                found[argv[3]] = entry
    return found


def status(process: Path, field: str) -> int:
    return int(re.findall(rf"^{field}:\s*(\d+)", (process / "status").read_text(), re.MULTILINE)[0])


def measure(home: str) -> None:
    names = (f"train{number}" for number in range(RUNS))
    works: dict[str, Callable[[], object]] = {
        "by hand": by_hand,
        "`workload create --wait`": lambda: xpk(
            f"workload create {DEMO} {SHAPE} --workload {next(names)} --wait --command", "python3 train.py"
        ),
        "`xpk try`": lambda: xpk(f"try {SHAPE} -- python3 train.py"),
    }
    rounds = [{name: seconds_of(work) for name, work in works.items()} for _ in range(RUNS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in works}
    print("| train.py in four processes | Time | Ratio |\n|---|---|---|")
    for name, seconds in medians.items():
        print(f"| {name} | {seconds:.2f} s | {seconds / medians['by hand']:.2f} |")

    before = {role: status(process, "voluntary_ctxt_switches") for role, process in daemons(home).items()}
    time.sleep(IDLE_SECONDS)
    print(f"\n| Idle afterwards | Memory | Wake-ups in {IDLE_SECONDS} s |\n|---|---|---|")
    for role, process in daemons(home).items():
        wake_ups = status(process, "voluntary_ctxt_switches") - before[role]
        print(f"| {role} | {status(process, 'VmRSS') / 1024:.1f} MiB | {wake_ups} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"HOME": home, "XDG_STATE_HOME": home, "KUBECONFIG": f"{home}/kubeconfig"}
        xpk(f"cluster create {DEMO} {SHAPE} --run")
        try:
            measure(home)
        finally:
            xpk(f"cluster delete {DEMO} --force")


if __name__ == "__main__":
    main()
