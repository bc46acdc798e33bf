"""Stands where gcloud would: hands its streams and arguments to server.py, and exits as that says."""

import json
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as server:
    server.connect(os.path.join(os.environ["LAB_DIR"], "gcloud.socket"))
    socket.send_fds(server, [b"."], [0, 1, 2])
    call = {"arguments": sys.argv[1:], "folder": os.getcwd(), "variables": dict(os.environ)}
    server.sendall(json.dumps(call).encode() + b"\n")
    answer = b"".join(iter(lambda: server.recv(1), b""))
sys.exit(answer[0] if answer else "lab: the warm gcloud died; see gcloud.log in the lab's directory")
