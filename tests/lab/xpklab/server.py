"""The HTTP side of the stand-in: routing, authentication, faults and the request log."""

import json
import re
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes, message_from_string
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from .common import Json
from .errors import ApiError
from .faults import Faults

BOUNDARY = "lab-batch"
PAGE_SIZE = 3


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    body: Json
    media_type: str = ""
    payload: bytes = b""
    fault: str | None = None
    tasks: list[tuple[float, Callable[[], None]]] = field(default_factory=list)

    def later(self, seconds: float, task: Callable[[], None]) -> None:
        """Run `task` outside the state lock; before the reply is sent if `seconds` is 0."""
        self.tasks.append((seconds, task))


Handler = Callable[..., Json | bytes]
Route = tuple[str, str, Handler]  # Method, path regex, handler(request, *groups).


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, token: str, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.RLock()
        self.routes: list[Route] = []
        self.faults = Faults()
        self.unknown: list[str] = []
        self._token = token
        self._log = log

    def answer(self, method: str, target: str, headers: Message, payload: bytes) -> tuple[int, bytes]:
        url = urlsplit(target)
        request = Request(
            method, unquote(url.path), dict(parse_qsl(url.query)), {}, headers.get("Content-Type", ""), payload
        )
        with self.lock:
            try:
                if not target.startswith("/"):
                    raise ApiError("PERMISSION_DENIED", f"The lab forwards nothing: {target}")
                status, reply = 200, self._dispatch(request, headers.get("Authorization", ""))
            except ApiError as error:
                status, reply = error.code, error.reply()
            except Exception:
                traceback.print_exc()
                status, reply = 500, ApiError("INTERNAL", "Lab failure; see its stderr.").reply()
            encoded = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            record = {
                "time": round(time.time(), 3),
                "method": method,
                "target": target,
                "status": status,
                "fault": request.fault,
                "body": request.body,
            }
            with self._log.open("a") as log:
                print(json.dumps(record), file=log)
        for seconds, task in request.tasks:
            timer = threading.Timer(seconds, task)
            timer.start()
            if seconds == 0:
                timer.join()
        return status, encoded

    def _dispatch(self, request: Request, authorization: str) -> Json | bytes:
        handler, groups = self._route(request)
        try:
            if not request.media_type.startswith("multipart/"):
                request.body = json.loads(request.payload or b"{}")
        except ValueError:
            raise ApiError("INVALID_ARGUMENT", "Invalid JSON payload received.") from None
        if not request.path.startswith("/lab/"):
            if authorization != f"Bearer {self._token}":
                raise ApiError("UNAUTHENTICATED", "Request had invalid authentication credentials.")
            request.fault = self.faults.take(request.method, request.path, request.payload.decode())
            Faults.refuse(request.fault)
        reply = handler(request, *groups)
        return reply if isinstance(reply, bytes) or request.path.startswith("/lab/") else _page_of(reply, request)

    def _route(self, request: Request) -> tuple[Handler, tuple[str, ...]]:
        for method, pattern, handler in self.routes:
            if method == request.method and (match := re.fullmatch(pattern, request.path)):
                return handler, match.groups()
        self.unknown.append(f"{request.method} {request.path}")
        raise ApiError("NOT_FOUND", f"The lab has no route for {request.method} {request.path}.")


def _page_of(reply: Json, request: Request) -> Json:
    """Google's lists come in pages, of a size that the server chooses. Those of GKE do not."""
    start = int(request.query.get("pageToken") or 0)
    for key in ("items", "instances"):
        if request.method == "GET" and isinstance(items := reply.get(key), list):
            more = {"nextPageToken": str(start + PAGE_SIZE)} if start + PAGE_SIZE < len(items) else {}
            return reply | {key: items[start : start + PAGE_SIZE]} | more
    return reply


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def _serve(self) -> None:
        payload = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.startswith("/batch/"):
            status, reply, media_type = 200, self._serve_batch(payload), f"multipart/mixed; boundary={BOUNDARY}"
        else:
            status, reply = self.server.answer(self.command, self.path, self.headers, payload)
            media_type = "application/json"
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def _serve_batch(self, payload: bytes) -> bytes:
        """Each part is a request of its own. gcloud sends these to Compute Engine for several names."""
        parts = []
        for part in message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + payload).walk():
            if part.is_multipart():
                continue
            first_line, _, rest = part.get_payload().partition("\n")
            method, target = first_line.split()[:2]
            body = message_from_string(rest).get_payload().strip().encode()
            headers = message_from_string(f"Authorization: {self.headers['Authorization']}")
            status, reply = self.server.answer(method, target, headers, body)
            parts.append(
                f"--{BOUNDARY}\nContent-Type: application/http\nContent-ID: {part['Content-ID']}\n\n"
                f"HTTP/1.1 {status} -\nContent-Type: application/json\n\n{reply.decode()}\n"
            )
        return f"{''.join(parts)}--{BOUNDARY}--\n".encode()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = _serve

    def handle(self) -> None:
        with suppress(ConnectionError):  # The client was killed.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass
