"""Keeps gcloud's modules loaded, and forks the real gcloud for each client.

gcloud's own launcher starts it, so it runs under gcloud's Python with the path of gcloud.py as its argument.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path
from typing import NoReturn

GCLOUD = sys.argv[1]
LAB_DIR = Path(os.environ["LAB_DIR"])
WANTED = LAB_DIR / "gcloud-modules"  # What calls had to load, one a line.


def run_gcloud(*arguments: str) -> int:
    sys.argv = [GCLOUD, *arguments]
    try:
        runpy.run_path(GCLOUD, run_name="__main__")
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def end_with(client: socket.socket) -> None:
    client.recv(1)
    os._exit(1)


def serve(client: socket.socket) -> NoReturn:
    """Take the client's place, and give it the exit code."""
    code = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
            os.dup2(stream, number)
            os.close(stream)
        call = json.loads(client.makefile().readline())
        os.chdir(call["folder"])
        os.environ.clear()
        os.environ.update(call["variables"])
        threading.Thread(target=end_with, args=[client], daemon=True).start()
        loaded = set(sys.modules)
        sys.modules["googlecloudsdk.core.configurations.named_configs"].ActivePropertiesFile.Invalidate()
        code = run_gcloud(*call["arguments"])
        sys.stdout.flush()
        with WANTED.open("a") as wanted:
            wanted.write("".join(f"{name}\n" for name in list(sys.modules) if name not in loaded))
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            client.sendall(bytes([code]))
        finally:
            os._exit(0)


def main() -> None:
    listener = socket.socket(fileno=0)
    gc.disable()  # It would touch, and so copy, every page in every fork.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    sys.path[0] = str(Path(GCLOUD).parent)
    launcher = runpy.run_path(GCLOUD)
    sys.path = launcher["reorder_sys_path"](sys.path)
    importlib.import_module("googlecloudsdk.gcloud_main")
    with WANTED.open("w+") as wanted:
        while True:
            client, _ = listener.accept()
            if os.fork() == 0:
                serve(client)
            client.close()
            for name in wanted.read().split():
                # gcloud loads its commands under names of their own, which cannot be imported.
                if name.startswith("googlecloudsdk.") and ".__" not in name:
                    importlib.import_module(name)


main()
