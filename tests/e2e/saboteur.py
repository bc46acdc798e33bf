"""Stands between xpk and its programs, and spoils one call of a run."""

import hashlib
import os
import shlex
import shutil
import signal
import socketserver
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from harness import TIMEOUT_SECONDS, Result, Shell

Backend = Callable[[list[str], str], Result]  # Answers the arguments and the input of a program.
Step = tuple[str, int]  # A call, and how many like it came before.

# It sends its call to the saboteur, and does as it is told. It has no proxy, so each call is a program.
SHIM = r"""
case " $* " in *" proxy "*) exit 1; esac
exec {bash} -c '
  exec 3<>/dev/tcp/127.0.0.1/{port}
  {{ printf "%s\0" "$#" "${{0##*/}}" "$@"; {cat}; printf "\0"; }} >&3
  eval "$({cat} <&3)"' "$0" "$@"
"""


@dataclass(frozen=True)
class Harm:
    """What happens to a call. Without a script, xpk itself is killed before the call can answer."""

    name: str
    takes_effect: bool
    script: str = ""


REFUSED = Harm("refused", False, "echo 'ERROR: no such luck' >&2; exit 1")
ANSWER_LOST = Harm("answer lost", True, "kill -s SEGV $$")
KILLED_BEFORE = Harm("killed before", False)
KILLED_AFTER = Harm("killed after", True)


def garbled(text: str) -> Harm:
    return Harm(f"prints {text!r}", True, f"printf %s {shlex.quote(text)}")


class Saboteur(socketserver.ThreadingTCPServer):
    request_queue_size = 64

    def __init__(self, shell: Shell, backend: Backend) -> None:
        super().__init__(("127.0.0.1", 0), _Call)
        self.shell, self.backend = shell, backend
        self.steps: list[Step] = []  # Of the last run.
        self.chatter = ""  # What every call writes to standard error first.
        self._lock = threading.Lock()
        self._seen: Counter[str] = Counter()
        self._plan: dict[Step, Harm] = {}
        self._victim: int | None = None
        for name in ("gcloud", "kubectl"):
            shell.install(
                name, SHIM.format(port=self.server_address[1], bash=shutil.which("bash"), cat=shutil.which("cat"))
            )
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def run(self, line: str, plan: dict[Step, Harm] | None = None) -> Result:
        with self._lock:
            self.steps, self._seen, self._plan = [], Counter(), plan or {}
            spawning = self.shell.spawn(self.shell.binary, *shlex.split(line))
            process = spawning.__enter__()
            self._victim = process.pid
        try:
            out, err = process.communicate("", TIMEOUT_SECONDS)
        finally:
            with self._lock:  # Calls that were under way have ended, and later ones have no effect.
                self._victim = None
                spawning.__exit__(None, None, None)
        return Result(process.returncode, out, err)

    def answer(self, argv: list[str], given: str) -> str:
        """The script that makes the shim behave as the program would."""
        with self._lock:
            if self._victim is None:
                return "exit 1"
            call = f"{' '.join(argv)} <{hashlib.sha1(given.encode()).hexdigest()[:6]}"
            self.steps.append((call, self._seen[call]))
            self._seen[call] += 1
            harm = self._plan.get(self.steps[-1])
            result = self.backend(argv, given) if harm is None or harm.takes_effect else Result(1, "", "")
            if harm and not harm.script:
                os.kill(self._victim, signal.SIGKILL)
                self._victim = None
            if harm:
                return harm.script
            out, err = shlex.quote(result.out), shlex.quote(self.chatter + result.err)
            return f"printf %s {out}; printf %s {err} >&2; exit {result.code}"


class _Call(socketserver.BaseRequestHandler):
    server: Saboteur

    def handle(self) -> None:
        received = b""
        while chunk := self.request.recv(65536):
            received += chunk
            count, *words = received.decode(errors="replace").split("\0")
            if words and len(words) == int(count) + 3:
                self.request.sendall(self.server.answer(words[:-2], words[-2]).encode())
                return
