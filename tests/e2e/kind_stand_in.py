"""Stands in for kind, which needs Docker. Its clusters are contexts of the lab's API server, with one virtual node.

It knows only the calls that kind's manual documents and xpk should make, and fails on any other.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

CLUSTERS = Path(os.environ["HOME"], "kind-clusters")
ADMIN = f"--kubeconfig={os.environ['LAB_KUBECONFIG']}"
ROOM = {"cpu": "16", "memory": "16777216Ki", "pods": "110"}


def kubectl(*arguments: str, stdin: str = "") -> str:
    return subprocess.run(["kubectl", *arguments], input=stdin, text=True, check=True, stdout=subprocess.PIPE).stdout


def export(name: str) -> None:
    config = json.loads(kubectl(ADMIN, "config", "view", "--raw", "--output=json"))
    config["contexts"][0]["name"] = config["current-context"] = f"kind-{name}"
    Path(os.environ["KUBECONFIG"]).write_text(json.dumps(config))


def create(name: str, image: str) -> None:
    print(f'Creating cluster "{name}" ...', file=sys.stderr)
    if (CLUSTERS / name).exists():
        sys.exit(f'ERROR: failed to create cluster: node(s) already exist for a cluster with the name "{name}"')
    if not image.startswith("kindest/node:v1."):
        sys.exit(f'ERROR: failed to create cluster: failed to pull image "{image}"')
    status = {"capacity": ROOM, "allocatable": ROOM, "conditions": [{"type": "Ready", "status": "True"}]}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"{name}-control-plane"}, "status": status}
    kubectl(ADMIN, "create", "--filename=-", stdin=json.dumps(node))
    (CLUSTERS / name).write_text(image)
    export(name)


def main(line: str) -> None:
    CLUSTERS.mkdir(exist_ok=True)
    if line == "get clusters":
        names = sorted(path.name for path in CLUSTERS.iterdir())
        print("\n".join(names) or "No kind clusters found.", file=sys.stdout if names else sys.stderr)
    elif match := re.fullmatch(r"create cluster --name=([a-z0-9.-]+)(?: --image=(\S+))?", line):
        create(match[1], match[2] or "kindest/node:v1.0.0")
    elif (match := re.fullmatch(r"export kubeconfig --name=(\S+)", line)) and (CLUSTERS / match[1]).exists():
        export(match[1])
    elif match := re.fullmatch(r"delete cluster --name=(\S+)", line):
        (CLUSTERS / match[1]).unlink(missing_ok=True)
    else:
        sys.exit(f"ERROR: the stand-in does not know: kind {line}")


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]))
