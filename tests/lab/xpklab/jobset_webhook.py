"""An admission webhook with the defaults and the name check of the real JobSet webhook.

Without the defaults, the CRD refuses manifests that a real cluster accepts.
"""

import json
import ssl
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .common import Json
from .kube import Kube
from .kueue import FILLED_LABEL, QUEUE_LABEL

MAX_NAME_LENGTH = 63


def register(kube: Kube, certificate: Path) -> ThreadingHTTPServer:
    """Listen with the API server's own loopback certificate, and register with it."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Connection)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.socket.listen(256)
    kube.call(
        "POST",
        "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
        {
            "metadata": {"name": "lab-jobset"},
            "webhooks": [
                {
                    "name": "jobset.lab.invalid",
                    "sideEffects": "None",
                    "admissionReviewVersions": ["v1"],
                    "clientConfig": {
                        "url": f"https://127.0.0.1:{server.server_port}/",
                        "caBundle": b64encode(certificate.read_bytes()).decode(),
                    },
                    "rules": [
                        {
                            "apiGroups": ["jobset.x-k8s.io"],
                            "apiVersions": ["*"],
                            "resources": ["jobsets"],
                            "operations": ["CREATE", "UPDATE"],
                        }
                    ],
                }
            ],
        },
    )
    return server


def _review(request: Json) -> Json:
    metadata, spec = request["object"]["metadata"], request["object"].get("spec", {})
    spec.setdefault("successPolicy", {"operator": "All"})
    spec.setdefault("startupPolicy", {"startupPolicyOrder": "AnyOrder"})
    spec["network"] = {"enableDNSHostnames": True, "publishNotReadyAddresses": True} | spec.get("network", {})
    for index, rule in enumerate(spec.get("failurePolicy", {}).get("rules", [])):
        rule["name"] = rule.get("name") or f"failurePolicyRule{index}"
    labels = metadata.get("labels", {})
    if request["operation"] == "CREATE" and QUEUE_LABEL in labels and FILLED_LABEL not in labels:
        spec["suspend"] = True  # Kueue's webhook does this.
    for replicated in spec.get("replicatedJobs", []):
        job = replicated["template"]["spec"]
        job.setdefault("completionMode", "Indexed")
        job["template"]["spec"].setdefault("restartPolicy", "OnFailure")
        longest = f"{metadata.get('name', '')}-{replicated['name']}-{replicated['replicas'] - 1}"
        if job["completionMode"] == "Indexed" and "completions" in job:
            longest += f"-{job['completions'] - 1}-abcde"
        if len(longest) > MAX_NAME_LENGTH:
            return _refusal(f"the generated name {longest} is longer than {MAX_NAME_LENGTH} characters")
    patch = json.dumps([{"op": "add", "path": "/spec", "value": spec}])
    return {"allowed": True, "patchType": "JSONPatch", "patch": b64encode(patch.encode()).decode()}


def _refusal(message: str) -> Json:
    return {"allowed": False, "status": {"code": 403, "message": message}}


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        try:
            response = _review(request)
        except (KeyError, TypeError, AttributeError) as error:
            response = _refusal(f"malformed JobSet: {error!r}")
        reply = json.dumps(review | {"response": response | {"uid": request["uid"]}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: object) -> None:
        pass
