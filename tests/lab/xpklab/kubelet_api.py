"""The log and exec endpoints of every Node's kubelet, which the API server calls for kubectl."""

import hashlib
import json
import ssl
import struct
import time
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from .common import Json
from .kube import Kube
from .logs import Logs

WEBSOCKET_KEY = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # From RFC 6455.
BINARY, CLOSE = 2, 8
STDIN, STDOUT, STATUS, END_OF_STREAM = b"\x00", b"\x01", b"\x03", b"\xff"
Query = dict[str, list[str]]


class KubeletApi(ThreadingHTTPServer):
    request_queue_size = 256
    kube: Kube

    def __init__(self, logs: Logs) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.logs = logs

    def serve(self, kube: Kube, certificate: Path) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.kube = kube
        self.serve_forever()


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: KubeletApi

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        endpoint, *where = url.path.split("/")[1:]
        self.close_connection = True
        with suppress(OSError):  # The client has gone.
            {"containerLogs": self._logs, "exec": self._exec}[endpoint](parse_qs(url.query), *where)

    def _logs(self, query: Query, namespace: str, pod: str, container: str) -> None:
        logs = self.server.logs
        drops, lines = logs.drops, logs.of(namespace, pod, container)
        sent = max(len(lines) - int(query["tailLines"][0]), 0) if "tailLines" in query else 0
        since = query.get("sinceTime", [""])[0].removesuffix("Z")
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        while logs.drops == drops:
            goes_on = "follow" in query and self._is_running(namespace, pod)
            lines = logs.of(namespace, pod, container)
            stamped = "timestamps" in query
            news = (f"{line.time} " * stamped + f"{line.text}\n" for line in lines[sent:] if line.time >= since)
            self.wfile.write("".join(news).encode())
            sent = len(lines)
            if not goes_on:
                break
            time.sleep(0.1)

    def _is_running(self, namespace: str, pod: str) -> bool:
        stored = self.server.kube.call("GET", f"/api/v1/namespaces/{namespace}/pods/{pod}", ignore=404)
        return bool(stored.get("status", {}).get("phase") == "Running")

    def _exec(self, query: Query, _: str, pod: str, container: str) -> None:
        """Runs nothing. It prints the request, echoes the input, and exits with N for the command `exit N`."""
        key = self.headers["Sec-WebSocket-Key"] + WEBSOCKET_KEY
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", b64encode(hashlib.sha1(key.encode()).digest()).decode())
        self.send_header("Sec-WebSocket-Protocol", "v5.channel.k8s.io")
        self.end_headers()
        command = query["command"]
        request = {"pod": pod, "container": container, "command": command, "tty": "tty" in query}
        self._send(STDOUT + json.dumps(request).encode() + b"\n")
        # A terminal's input ends with Ctrl-D.
        while (message := self._receive()) not in (None, END_OF_STREAM + STDIN, STDIN + b"\x04"):
            if message.startswith(STDIN):
                self._send(STDOUT + message[1:])
        self._send(STATUS + json.dumps(_exit_status(command)).encode())
        self._send(struct.pack("!H", 1000), CLOSE)

    def _send(self, payload: bytes, opcode: int = BINARY) -> None:
        size = bytes([len(payload)]) if len(payload) < 126 else struct.pack("!BH", 126, len(payload))
        self.wfile.write(bytes([0x80 | opcode]) + size + payload)

    def _receive(self) -> bytes | None:
        """The next frame's data, which is empty for a ping. None at the end."""
        head = self.rfile.read(2)
        if len(head) < 2 or head[0] & 0xF == CLOSE:
            return None
        size = head[1] & 0x7F
        if size >= 126:
            size = int.from_bytes(self.rfile.read(2 if size == 126 else 8))
        mask, payload = self.rfile.read(4), self.rfile.read(size)
        return bytes(byte ^ mask[i % 4] for i, byte in enumerate(payload)) if head[0] & 0xF == BINARY else b""

    def log_message(self, format: str, *args: object) -> None:
        pass


def _exit_status(command: list[str]) -> Json:
    if command[0] != "exit":
        return {"status": "Success"}
    causes = [{"reason": "ExitCode", "message": command[1]}]
    return {"status": "Failure", "reason": "NonZeroExitCode", "details": {"causes": causes}}
