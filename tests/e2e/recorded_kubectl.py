"""A kubectl that answers reads from a folder of recorded objects. Usage: recorded_kubectl.py FOLDER ARGUMENT..."""

import json
import sys
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

folder, _context, verb, subject, *_ = sys.argv[1:]
if verb == "proxy":
    sys.exit("There is no server.")
assert verb == "get", sys.argv


def items_of(plural):
    file = Path(folder, f"{plural}.json")
    return json.loads(file.read_text())["items"] if file.exists() else []


def is_selected(item, query):
    fields = {"metadata.name": item["metadata"]["name"], "type": item.get("type")}
    for parameter, values in (("labelSelector", item["metadata"].get("labels", {})), ("fieldSelector", fields)):
        for term in filter(None, query.get(parameter, [""])[0].split(",")):
            key, _, wanted = term.partition("=")
            if key not in values or wanted not in ("", values[key]):
                return False
    return True


if not subject.startswith("--raw="):
    print(json.dumps({"items": items_of(subject.partition(".")[0])}))
    sys.exit()

address = urlsplit(subject.removeprefix("--raw="))
query = parse_qs(address.query)
if "watch" in query:
    time.sleep(600)
path = address.path.split("/namespaces/default")[-1].split("/")
if query:
    found = {"metadata": {}, "items": [item for item in items_of(path[-1]) if is_selected(item, query)]}
else:
    found = next((item for item in items_of(path[-2]) if item["metadata"]["name"] == path[-1]), None)
if found is None:
    sys.exit("Error from server (NotFound): the server could not find the requested resource")
print(json.dumps(found))
