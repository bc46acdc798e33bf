"""Looks at clusters from outside, through the lab and not through xpk."""

from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from harness import PROJECT

V5P = "ct5p-hightpu-4t"


def cluster_in(lab, name):
    region = lab.env["XPK_ZONE"].rpartition("-")[0]
    return lab.state()["clusters"].get(f"projects/{PROJECT}/locations/{region}/clusters/{name}")


def pools_of(lab, name):
    """All but the default pool, by name."""
    return {pool["name"]: pool for pool in cluster_in(lab, name)["nodePools"] if pool["name"] != "default-pool"}


def statuses_of(lab, name):
    return {pool: fields["status"] for pool, fields in pools_of(lab, name).items()}


def claims_of(lab, name):
    """What the cluster tells workloads that it has: its resources ConfigMap, and its quota of chips."""
    flavor = lab.get("clusterqueue cluster-queue")["spec"]["resourceGroups"][0]["flavors"][0]
    return lab.get(f"configmap {name}-resources-configmap")["data"], int(flavor["resources"][0]["nominalQuota"])


def changes_in(result):
    """The calls of a run that are not reads."""
    reads = {"list", "describe", "get-server-config", "get-credentials", "get-iam-policy", "get", "config", "digest"}
    reads.add("--raw=/apis/authentication.k8s.io/v1/selfsubjectreviews")  # "Who am I?" stores nothing.
    proxied = [argv for argv in result.commands if argv[0] == "kubectl" and argv[2] in ("create", "delete")]
    assert result.commands or not result.calls_of("proxy"), "the run has no log"
    calls = result.calls + [argv for argv in proxied if argv not in result.calls]
    return [argv for argv in calls if not reads & set(argv) and "proxy" not in argv]


def submit(lab, cluster, name, hardware, **options):
    return lab.xpk(
        f"workload create --cluster {cluster} --workload {name} {hardware} --docker-image lab.invalid/i --command true",
        **options,
    )


@contextmanager
def address_service(answer: str) -> Iterator[dict[str, str]]:
    """The environment that makes `answer` this machine's public address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield {"XPK_PUBLIC_IP_URL": f"http://127.0.0.1:{server.server_port}"}
        server.shutdown()
