"""Times xpk beside the least that each piece of work could take. scripts/bench runs it in the lab."""

import argparse
import json
import os
import pty
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

FILL = Path(__file__).resolve().parents[1] / "lab/fill"
VARIABLES = dict(os.environ)
PLACE = "--project=lab-project --zone=us-central1-a"
CLUSTER = f"cluster create {PLACE} --tpu-type=v5p-128 --spot"
DEMO = f"{PLACE} --cluster=demo"
CREATE = f"workload create {DEMO} --workload=train --tpu-type=v5p-128 --docker-image=lab.invalid/i --command=true"
VERSION = "kubectl version --client"
DESCRIBE = "gcloud container clusters describe demo --location=us-central1 --format=json"
COLLECTIONS = (
    "/apis/jobset.x-k8s.io/v1alpha2/namespaces/default/jobsets",
    "/apis/kueue.x-k8s.io/v1beta2/namespaces/default/workloads",
)
WORKLOADS = f"kubectl get --raw={COLLECTIONS[1]}"


def run(line: str) -> float:
    """The seconds that it took."""
    argv = shlex.split(line)
    program = shutil.which(argv[0]) or argv[0]
    streams = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 1)]
    streams.append((os.POSIX_SPAWN_OPEN, 2, "errors", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
    start = time.perf_counter()  # subprocess would add as much time as xpk takes to start.
    status = os.waitpid(os.posix_spawn(program, argv, VARIABLES, file_actions=streams), 0)[1]
    seconds = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"{line} failed:\n{Path('errors').read_text()}")
    return seconds


def nothing() -> None:
    pass


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


@dataclass
class Table:
    xpk: str
    peer: str | None

    def head(self) -> None:
        titles = ["Work", "xpk", "Floor", "Ratio", "Target"] + ["Peer's ratio"] * bool(self.peer)
        print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")

    def row(
        self, work: str, line: str, floor: str, target: float | None, runs: int, before: Callable[[], None] = nothing
    ) -> None:
        """Medians. The programs take turns, so that a change in the machine's load touches all alike."""
        lines = {"floor": floor, "xpk": f"{self.xpk} {line}"} | ({"peer": f"{self.peer} {line}"} if self.peer else {})
        times: dict[str, list[float]] = {name: [] for name in lines}
        for _ in range(runs):
            for name, command in lines.items():
                before()
                try:
                    times[name].append(run(command))
                except RuntimeError:
                    if name != "peer":  # It may lack the command.
                        raise
        self.show(work, statistics.median(times["xpk"]), statistics.median(times["floor"]), target, times.get("peer"))

    def show(self, work: str, ours: float, least: float, target: float | None, peer: list[float] | None = None) -> None:
        verdict = "" if target is None else f"{target:g}" + ", missed" * (ours / least > target)
        cells = [work, shown(ours), shown(least), f"{ours / least:.3g}", verdict]
        if peer is not None:
            cells.append(f"{statistics.median(peer) / least:.3g}" if peer else "fails")
        print(f"| {' | '.join(cells)} |", flush=True)


def own_peak_mib(line: str) -> float:
    """Of the process alone. The figure that wait4 gives would cover its children too."""
    peak = 0
    with subprocess.Popen(shlex.split(line), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):
                found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                peak = max(peak, int(found[1]) if found else 0)
            time.sleep(0.002)
    return peak / 1024


def offline(table: Table) -> None:
    slices = f"{CLUSTER} --cluster=demo --dry-run --num-slices="
    table.row("`--help`", "--help", VERSION, 0.02, 40)
    table.row("A workload's dry run", f"{CREATE} --dry-run", VERSION, 0.04, 40)
    table.row("Completing a flag", "__complete workload create --n", VERSION, 0.1, 40)
    table.row("Completing a TPU type", "__complete workload create --tpu-type tpu7x-4", VERSION, 0.1, 40)
    table.row("Assigning 8,960 chips", "topology assign v5p-16x20x28 --replicas=8960", VERSION, 1, 20)
    table.row("A dry run of 256 slices", f"{slices}256", VERSION, 0.25, 20)
    table.row("The same with 2,560, beside 256", f"{slices}2560", f"{table.xpk} {slices}256", 12, 20)


def clusters(table: Table) -> None:
    create = f"{CLUSTER} --cluster=demo --num-slices=2"
    run(f"{table.xpk} {create}")

    def start_afresh() -> None:
        """The lab's clusters share a control plane, so what the last one installed has to go."""
        with suppress(RuntimeError):
            run(f"{table.xpk} cluster delete {PLACE} --cluster=new --force")
        run("kubectl delete --ignore-not-found configmap new-resources-configmap new-metadata-configmap")
        run("kubectl delete --ignore-not-found clusterqueues,localqueues,resourceflavors --all")
        run("kubectl delete --ignore-not-found priorityclass very-low low medium high very-high")
        run("kubectl delete crds --all")
        run("kubectl delete --ignore-not-found deployments --all --all-namespaces")

    def reconnect_and_start_afresh() -> None:
        run("kubectl config use-context gke_lab-project_us-central1_demo")
        start_afresh()

    new = f"{CLUSTER} --cluster=new --num-slices=2"
    table.row("`cluster create`, 2 slices", new, DESCRIBE, 6, 5, reconnect_and_start_afresh)
    run(f"{table.xpk} cluster delete {PLACE} --cluster=new --force")
    run(f"{table.xpk} {create}")
    table.row("The same again, with nothing to do", create, DESCRIBE, 2.5, 5)
    table.row("`capacity`, over nine zones", f"capacity {PLACE} v5p-128 --num-slices=2", DESCRIBE, 4, 5)


def one_workload(table: Table, among: str) -> None:
    def delete() -> None:
        run("kubectl delete --ignore-not-found jobset train")

    def submit() -> None:
        delete()
        run("kubectl create --filename=jobset.yaml")
        time.sleep(0.5)  # The lab's Kueue records it.

    run(f"{table.xpk} {CREATE} --dry-run --output-manifest-file=jobset.yaml")
    one = "kubectl get jobset train"
    table.row(f"`workload create`{among}", CREATE, "kubectl create --filename=jobset.yaml", 1.5, 15, delete)
    submit()
    table.row(f"`workload describe`{among}", f"workload describe train {DEMO}", one, 2, 15)
    table.row(f"`workload delete`{among}", f"workload delete {DEMO} --workload=train", one, None, 9, submit)


def sweep(table: Table) -> None:
    def delete() -> None:
        for path in COLLECTIONS:
            run(f"kubectl delete --raw={path}")
        time.sleep(3)  # The garbage collector goes through them.

    run(f"{table.xpk} {CLUSTER} --cluster=demo --num-slices=2")
    line = f"{CREATE} --sweep=SEED={','.join(map(str, range(100)))}"
    run(f"{table.xpk} {line} --dry-run --output-manifest-file=sweep.yaml")
    table.row("A sweep of 100", line, "kubectl create --filename=sweep.yaml", 1.5, 5, delete)
    delete()


def deletion(table: Table) -> None:
    """Each of the 500 is queued, and so has to be looked at again before it goes."""

    def fill() -> None:
        for path in COLLECTIONS:
            run(f"kubectl delete --raw={path}")
        run(f"{sys.executable} {FILL} 500 --queued")
        time.sleep(10)  # The garbage collector takes them in.

    run(f"{table.xpk} {CLUSTER} --cluster=demo --num-slices=2")
    line = f"workload delete {DEMO} --filter-by-status=QUEUED --force"
    table.row("Deleting 500 by filter", line, f"kubectl delete --raw={COLLECTIONS[0]}", 2, 3, fill)


def workloads(table: Table) -> None:
    listing = f"workload list {DEMO}"
    run(f"{table.xpk} {CLUSTER} --cluster=demo --num-slices=2")
    one_workload(table, "")
    run(f"{sys.executable} {FILL} 100")
    table.row("`workload list`, 100", listing, WORKLOADS, 1, 25)
    run(f"{sys.executable} {FILL} 5000")
    time.sleep(30)  # The garbage collector takes them in.
    table.row("`workload list`, 5,000", listing, WORKLOADS, 1, 5)
    one_workload(table, ", among 5,000")
    print(f"\nListing 5,000, xpk itself takes {own_peak_mib(f'{table.xpk} {listing}'):.0f} MiB.")


def first_screen(line: str) -> tuple[float, float]:
    """The seconds until `top` has drawn its last line, and its peak memory in MiB once it watches."""
    ours, theirs = pty.openpty()
    start = time.perf_counter()
    variables = VARIABLES | {"TERM": "xterm-256color", "LINES": "50", "COLUMNS": "200"}
    with subprocess.Popen(shlex.split(line), stdin=theirs, stdout=theirs, env=variables) as process:
        os.close(theirs)
        drawn = b""
        while b"Tab, arrows" not in drawn:
            drawn += os.read(ours, 65536)
        seconds = time.perf_counter() - start
        time.sleep(2)
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
        os.write(ours, b"q")
    os.close(ours)
    return seconds, int(peak) / 1024


def top(table: Table) -> None:
    """It takes a lab of its own, since the workloads of the other parts would count too."""
    teams = [f"team-{index:02}" for index in range(50)]
    hardware = "--tpu-type=v5p-16 --spot"
    run(f"{table.xpk} cluster create {DEMO} {hardware} --num-slices=0")
    # As virtual nodes, which spares a gcloud for each slice.
    outline = f"{table.xpk} cluster create --local --cluster=demo {hardware} --num-slices=256 --dry-run --output=json"
    steps = json.loads(subprocess.check_output(shlex.split(outline), stderr=subprocess.DEVNULL))["steps"]
    objects = [item for step in steps for item in step.get("objects", [])]
    nodes = [item for item in objects if item["kind"] == "Node" and "-np-" in item["metadata"]["name"]]
    pods = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"job-{index}", "namespace": teams[index // 10]},
            "spec": {"nodeName": node["metadata"]["name"], "containers": [{"name": "main", "image": "lab.invalid/i"}]},
        }
        for index, node in enumerate(nodes[:500])
    ]

    def create(items: list[dict[str, object]]) -> None:
        Path("items.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        run("kubectl create --validate=false --filename=items.json")

    create(nodes)
    Path("teams.yaml").write_text(json.dumps({"teams": {team: {"quota": {"v5p-16": 40}} for team in teams}}))
    run(f"{table.xpk} cluster adapt {DEMO} {hardware} --num-slices=256 --file=teams.yaml")
    create(pods)
    for team in teams:
        run(f"{sys.executable} {FILL} 100 --namespace={team}")
    time.sleep(30)  # The garbage collector takes them in.
    runs = [
        (run(f"{table.xpk} workload list {DEMO} --all-teams"), *first_screen(f"{table.xpk} top {DEMO}"))
        for _ in range(5)
    ]
    least, ours, peak = map(statistics.median, zip(*runs, strict=True))
    table.show("The first screen of `top`", ours, least, 1.25)
    print(f"\n`top` itself takes {peak:.0f} MiB.")


def main() -> None:
    parts = {part.__name__: part for part in (offline, clusters, sweep, deletion, workloads, top)}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--peer", metavar="PATH", help="another xpk, such as upstream's, to time as well")
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    peer = options.peer and shlex.quote(str(Path(options.peer).absolute()))
    table = Table(shlex.quote(os.environ["BENCH_BINARY"]), peer)
    os.chdir(os.environ["TMPDIR"])
    table.head()
    for name in options.only or [name for name in parts if name != "top"]:
        parts[name](table)


if __name__ == "__main__":
    main()
