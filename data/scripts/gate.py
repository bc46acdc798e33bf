"""The gate of one submission: python3 -c THIS ACCOUNT_FOLDER ORDERS.

Its jobs name a queue that does not exist, so Kueue admits none of them. The gate follows Kueue's records. It moves a
job to its real queue when its turn has come, or fails it if a job that it waits for has failed. It ends once it has
nothing left to do. What it still waits for is kept on its own Job, so it can be restarted at any time.
"""

from __future__ import annotations

import http.client
import json
import os
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

GATE, SWEEP, AWAITED = (f"xpk.google.com/{key}" for key in ("gate", "sweep", "awaited"))
QUEUE, HELD = "kueue.x-k8s.io/queue-name", "xpk-held"
GROUPS = {"JobSet": "jobset.x-k8s.io/v1alpha2", "Job": "batch/v1"}
SECONDS_FOR_JOBS_TO_COME = 600  # The gate is made before its jobs.


class Api:
    def __init__(self, account: Path) -> None:
        self.account = account
        self.space = (account / "namespace").read_text()
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.tls.load_verify_locations(account / "ca.crt")

    def path(self, kind: str, group: str = "") -> str:
        return f"/apis/{group or GROUPS[kind]}/namespaces/{self.space}/{kind.lower()}s"

    def call(self, path: str, patch: Any = None) -> http.client.HTTPResponse | None:
        """None if the object is gone or has changed."""
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])
        connection = http.client.HTTPSConnection(host, port, timeout=120, context=self.tls)
        token = (self.account / "token").read_text()  # The kubelet renews it.
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/merge-patch+json"}
        connection.request("PATCH" if patch else "GET", path, json.dumps(patch) if patch else None, headers)
        reply = connection.getresponse()
        if reply.status == 200:
            return reply
        if reply.status in (404, 409):
            return None
        complaint = f"{path}: {reply.status} {reply.read().decode()}"
        if reply.status in (400, 403, 422):  # Trying again cannot help. A crash shows in `xpk workload describe`.
            sys.exit(complaint)
        raise OSError(complaint)

    def get(self, path: str) -> Any:
        reply = self.call(path)
        return json.load(reply) if reply else None

    def pages(self, path: str, query: str = "") -> Iterator[Any]:
        token = ""
        while page := self.get(f"{path}?limit=200&continue={token}&{query}"):
            yield page
            if not (token := page["metadata"].get("continue")):
                return

    def job(self, kind: str, name: str, uid: str) -> Any:
        """None if it is deleted, or another job has taken its name."""
        job = self.get(f"{self.path(kind)}/{name}")
        return job if job and job["metadata"]["uid"] == uid and "deletionTimestamp" not in job["metadata"] else None


def conditions_of(item: Any) -> dict[str, Any]:
    return {each["type"]: each for each in item.get("status", {}).get("conditions", []) if each["status"] == "True"}


def field_of(annotation: Any, key: str, usual: Any) -> Any:
    """Anyone who submits a job can write anything there."""
    try:
        value = json.loads(annotation)[key]
    except (ValueError, TypeError, KeyError):
        return usual
    return value if type(value) is type(usual) else usual


class Record:
    """A Kueue Workload. Its outcome is the one that xpk shows."""

    def __init__(self, item: Any) -> None:
        owners = item["metadata"].get("ownerReferences", [])
        owner: Any = next((each for each in owners if each.get("controller")), {})
        self.api_version, self.own_name = item["apiVersion"], item["metadata"]["name"]
        marks = item["spec"]["podSets"][0]["template"].get("metadata", {}).get("annotations", {})
        self.kind, self.name, self.uid = (owner.get(key, "") for key in ("kind", "name", "uid"))
        self.gate = field_of(marks.get(GATE), "id", "")
        self.sweep, self.index = field_of(marks.get(SWEEP), "name", ""), field_of(marks.get(SWEEP), "index", 0)
        self.is_held = item["spec"].get("queueName") == HELD
        self.is_active = item["spec"].get("active", True)
        conditions = conditions_of(item)
        evicted = conditions.get("Evicted", {})
        self.is_finished = "Finished" in conditions
        self.is_switched_off = not self.is_active and "DueTo" in evicted.get("reason", "")
        end = conditions.get("Finished") or (evicted if self.is_switched_off else {})
        self.outcome = "" if not end else "succeeded" if end["reason"] == "Succeeded" else "failed"
        self.message = end.get("message", "")


class Gate:
    def __init__(self, api: Api, orders: Any) -> None:
        self.api = api
        self.orders = orders
        self.own_path = f"{api.path('Job')}/{orders['name']}"
        self.awaited: dict[str, list[str]] = json.loads(api.get(self.own_path)["metadata"]["annotations"][AWAITED])
        self.failure = ""
        self.records: dict[str, Record] = {}
        self.seen: set[str] = set()
        self.released: set[str] = set()
        self.failed: set[str] = set()
        self.began = time.monotonic()

    def follow(self) -> bool:
        """True once there is nothing left to do, and False if the records have to be listed again."""
        for api_version in ("v1beta2", "v1beta1"):
            path = self.api.path("Workload", f"kueue.x-k8s.io/{api_version}")
            self.records, version = {}, ""
            for page in self.api.pages(path):
                self.records.update({record.uid: record for record in map(Record, page["items"])})
                version = page["metadata"]["resourceVersion"]
            if version:
                break
        while not self.act(looks_for_the_missing=True):
            changes = self.api.call(f"{path}?watch=1&timeoutSeconds=60&resourceVersion={version}")
            if not changes:
                return False
            for change in map(json.loads, changes):
                if change["type"] == "ERROR":
                    return False
                version = change["object"]["metadata"]["resourceVersion"]
                if self.take(Record(change["object"]), is_gone=change["type"] == "DELETED"):
                    return True
        return True

    def take(self, record: Record, is_gone: bool) -> bool:
        self.records[record.uid] = record
        if record.uid not in self.awaited and not self.concerns(record):
            if is_gone:
                del self.records[record.uid]
            return False
        if is_gone:
            self.strike_off(looks_for_the_missing=False)
            del self.records[record.uid]
        return self.act(looks_for_the_missing=is_gone)

    def concerns(self, record: Record) -> bool:
        return bool(record.gate == self.orders["id"] or record.sweep == self.orders["sweep"])

    def strike_off(self, looks_for_the_missing: bool) -> None:
        """Takes the jobs that have succeeded off the list, for good: they leave the cluster after their time."""
        left = {}
        for uid, (kind, name) in self.awaited.items():
            outcome, message = "", ""
            if record := self.records.get(uid):
                outcome, message = record.outcome, record.message
            elif looks_for_the_missing and not self.api.job(kind, name, uid):
                self.failure = self.failure or f"it waited for {name}, which was deleted before it was seen to succeed"
            if outcome == "failed":
                self.failure = self.failure or f"it waited for {name}, which failed: {message}"
            if outcome != "succeeded":
                left[uid] = [kind, name]
        if left != self.awaited:
            self.api.call(self.own_path, {"metadata": {"annotations": {AWAITED: json.dumps(left)}}})
            self.awaited = left

    def act(self, looks_for_the_missing: bool) -> bool:
        self.strike_off(looks_for_the_missing)
        ours = [record for record in self.records.values() if record.gate == self.orders["id"]]
        self.seen.update(record.uid for record in ours)
        ours = [record for record in ours if not record.is_finished and record.uid not in self.failed]
        for record in ours:
            if self.failure and self.is_held(record):
                self.fail(record, "DependencyFailed", self.failure)
            elif self.orders["ends"] and record.is_switched_off:
                self.fail(record, "Deactivated", record.message)
        for record in [] if self.awaited else self.next_in_line():
            if record.gate == self.orders["id"]:
                self.release(record)
        waiting = [record for record in ours if self.orders["ends"] or self.is_held(record)]
        return all(record.uid in self.failed for record in waiting) and self.has_seen_all()

    def is_held(self, record: Record) -> bool:
        return record.is_held and record.uid not in self.released

    def next_in_line(self) -> list[Record]:
        """A sweep that was submitted in parts has several gates, and all of them work out the same line."""
        rivals = [each for each in self.records.values() if self.concerns(each) and not each.outcome]
        line = sorted((each for each in rivals if self.is_held(each) and each.is_active), key=lambda each: each.index)
        let_in = sum(not self.is_held(each) for each in rivals)  # One that is suspended keeps its place.
        return line[: max(self.orders["limit"] - let_in, 0)] if self.orders["limit"] else line

    def has_seen_all(self) -> bool:
        for page in self.api.pages(self.api.path(self.orders["kind"]), f"labelSelector={GATE}%3D{self.orders['id']}"):
            if any(job["metadata"]["uid"] not in self.seen for job in page["items"]):
                return False
        return len(self.seen) >= self.orders["jobs"] or time.monotonic() - self.began > SECONDS_FOR_JOBS_TO_COME

    def change(self, record: Record, part: str, patch_for: Callable[[Any], Any]) -> None:
        while job := self.api.job(record.kind, record.name, record.uid):
            patch = patch_for(job)
            patch.setdefault("metadata", {})["resourceVersion"] = job["metadata"]["resourceVersion"]
            if self.api.call(f"{self.api.path(record.kind)}/{record.name}{part}", patch):
                return
            time.sleep(0.1)

    def release(self, record: Record) -> None:
        self.change(record, "", lambda _: {"metadata": {"labels": {QUEUE: self.orders["queue"]}}})
        # Kueue would do this itself, but not for a job that has been suspended and resumed.
        path = f"{self.api.path('Workload', record.api_version)}/{record.own_name}"
        self.api.call(path, {"spec": {"queueName": self.orders["queue"]}})
        self.released.add(record.uid)
        print(f"{record.name} joins {self.orders['queue']}", flush=True)

    def fail(self, record: Record, reason: str, message: str) -> None:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        # A Job is failed by its own controller, once it has this condition.
        kind = "FailureTarget" if record.kind == "Job" else "Failed"
        more = {"startTime": now} if record.kind == "Job" else {"terminalState": "Failed"}
        end = {"type": kind, "status": "True", "reason": reason, "message": message, "lastTransitionTime": now}

        def patch_for(job: Any) -> Any:
            conditions = job.get("status", {}).get("conditions", [])
            return {} if kind in conditions_of(job) else {"status": {"conditions": [*conditions, end], **more}}

        self.change(record, "/status", patch_for)
        self.failed.add(record.uid)
        print(f"{record.name} fails: {message}", flush=True)


def main(account: str, orders: str) -> None:
    gate = Gate(Api(Path(account)), json.loads(orders))
    while True:
        try:
            if gate.follow():
                return
        except (OSError, ValueError, http.client.HTTPException) as error:
            print(f"Trying again after: {error}", flush=True)
        time.sleep(2)


if __name__ == "__main__":
    main(*sys.argv[1:])
