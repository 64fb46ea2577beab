"""A stand-in for Daytona on loopback, for the real SDK: its API, and each sandbox's toolbox.

The routes and fields are those of the SDK's source and its generated models, at 2.17. It keeps
Daytona's clock: a sandbox is paused after 300 s unless its lifecycle policy says otherwise.
"""

import base64
import json
import os
import re
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from pcc_sandbox.provider import STDOUT
from support import standins
from support.standins import MACHINES

KEY = "dtn_" + "0" * 40
DEFAULT_POLICY = {"timeout_seconds": 300, "on_timeout": "pause", "wake_on_request": False}
PAGE = 200
IMAGES = (None, "custom")


class Service(standins.Service):
    def __init__(self, folder):
        super().__init__(folder, _Handler)
        self.cut_streams = 0
        """So many streams of output are still to be cut after their first event."""
        self.longest = 2**31 - 1
        """The organization's cap on a timeout."""

    def environment(self):
        return {"DAYTONA_API_KEY": KEY, "DAYTONA_V2_API_URL": self.url}

    def is_due(self, sandbox):
        with self.lock:
            if time.time() < sandbox.since + sandbox.policy["timeout_seconds"]:
                return False
            if sandbox.policy["on_timeout"] == "pause" and sandbox.status == "running":
                self.act("POST", sandbox, "pause", {})
            return sandbox.policy["on_timeout"] == "delete"

    def create(self, body, key, gpu):
        if body.get("image") not in IMAGES:
            return _error(404, f"image {body['image']} not found")
        sandbox = next((s for s in self.sandboxes.values() if s.key == key), None)
        if not sandbox:
            name = "sbx_" + os.urandom(8).hex()
            is_closed = (body.get("network_policy") or {}).get("block_all")
            sandbox = self.sandboxes[name] = SimpleNamespace(
                name=name,
                key=key,
                asked=body,
                gpu=gpu,
                place=self.bare_machine(name, not is_closed),
                status="running",
                since=time.time(),
                policy=DEFAULT_POLICY | body.get("lifecycle_policy", {}),
                processes={},
            )
        return 201, self.described(sandbox) | {"wait_cap_seconds": 3}

    def page(self, query):
        wanted = json.loads(query.get("labels", "{}")).items()
        everything = map(self.described, self.sandboxes.values())
        found = [one for one in everything if wanted <= (one["labels"] or {}).items()]
        listed = [one | {"cursor": str(number)} for number, one in enumerate(found, 1)]
        start = int(query.get("cursor", 0))
        end = start + min(int(query.get("limit", PAGE)), PAGE)
        more = {"next_cursor": str(end) if found[end:] else None}
        return {"sandboxes": listed[start:end], "total": len(found), "total_relation": "eq"} | more

    def described(self, sandbox):
        return {
            "id": sandbox.name,
            "name": sandbox.name,
            "class": "gpu" if sandbox.gpu else "linux",
            "status": sandbox.status,
            "persistent": bool(sandbox.asked.get("persistent")),
            "lifecycle_policy": sandbox.policy,
            "toolbox_proxy_url": f"{self.url}/toolbox",
            "labels": sandbox.asked.get("labels"),
            "region_id": "earth",
            "port_map": [],
            "cpu": 1,
            "cores_max": 1,
            "disk_mib": 1024,
            "memory_mib": 1024,
        }

    def act(self, method, sandbox, action, body):
        match method, action, sandbox.status:
            case "GET", None, _:
                pass
            case "DELETE", None, _:
                self.kill(sandbox.name)
                sandbox.status = "deleted"
            case "POST", "access-token", _:
                token = {"access_token": f"token-{sandbox.name}", "token_type": "Bearer"}
                return 200, token | {"expires_at": _stamp(time.time() + 3600), "operations": []}
            case "PATCH", "lifecycle-policy", _:
                sandbox.policy |= {k: None if v == -1 else v for k, v in body.items()}
                sandbox.policy["timeout_seconds"] = min(
                    sandbox.policy["timeout_seconds"], self.longest
                )
                sandbox.since = time.time() if "timeout_seconds" in body else sandbox.since
                return 200, {"id": sandbox.name, "lifecycle_policy": sandbox.policy}
            case "POST", "pause", "running" if sandbox.asked.get("persistent"):
                MACHINES.pause(sandbox.place)
                sandbox.status = "paused"
            case "POST", "resume", "paused":
                MACHINES.resume(sandbox.place, time.time() + standins.FOR_EVER)
                sandbox.status, sandbox.since = "running", time.time()
            case _:
                return _error(409, f"sandbox is {sandbox.status}")
        return 200, self.described(sandbox)


class _Process:
    def __init__(self, channel, request):
        self.channel, self.events, self.news = channel, [], threading.Condition()
        self.record = {
            "id": "prc_" + os.urandom(8).hex(),
            "createdAt": _stamp(time.time()),
            "state": "running",
            "stdin": request.get("stdin", "closed"),
            "cwd": "/",
            "keepLogs": "on_exit_ttl",
            "kind": "exec",
            "truncatedHead": False,
        }
        if self.record["stdin"] != "open":
            channel.end_input()
        threading.Thread(target=self._record, daemon=True).start()

    def _record(self):
        with closing(self.channel):
            for stream, data in self.channel.read():
                channel = "stdout" if stream == STDOUT else "stderr"
                frame = {"channel": channel, "data": data.decode(errors="replace")}
                self._add("log", frame | {"timestamp": int(time.time() * 1000)})
            if (status := self.channel.status()) is not None:
                end = {"state": "terminal", "reason": "exited", "exitCode": status}
                self._add("state", self.record | end)
            self._add("eof", {})

    def kill(self):
        """As far as a client can tell. The shell itself ends with its machine."""
        self._add("state", self.record | {"state": "terminal", "reason": "signaled"})
        self._add("eof", {})

    def _add(self, name, payload):
        with self.news:
            self.events.append((name, json.dumps(payload | {"cursor": str(len(self.events) + 1)})))
            self.news.notify_all()

    def follow(self, cursor):
        while not cursor or self.events[cursor - 1][0] != "eof":
            with self.news:
                self.news.wait_for(lambda cursor=cursor: len(self.events) > cursor)
            yield self.events[cursor]
            cursor += 1


def _error(status, message):
    codes = {401: "UNAUTHORIZED", 404: "NOT_FOUND", 409: "CONFLICT", 429: "RATE_LIMITED"}
    return status, {"message": message, "code": codes.get(status, "SERVICE_UNAVAILABLE")}


def _stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


class _Handler(standins.Handler):
    error = staticmethod(_error)

    def route(self, path, content):
        service, body = self.service, json.loads(content or "{}")
        self.query = {k: v[0] for k, v in parse_qs(urlsplit(self.path).query).items()}
        if tools := re.fullmatch(r"/toolbox/(\w+)/(.*)", path):
            return self.toolbox(service.sandboxes.get(tools[1]), tools[2].split("/"), body)
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return self.reply(*_error(401, "Invalid API key"))
        name, action = re.fullmatch(r"/sandboxes(?:/([\w-]+))?(?:/([\w-]+))?", path).groups()
        with service.lock:
            if self.command == "POST" and name in (None, "gpu"):
                answer = service.create(body, self.headers["Idempotency-Key"], name == "gpu")
            elif name == "search":
                answer = 200, service.page(self.query)
            elif name == "batch-wait":
                wanted = self.query["ids"].split(",")
                found = [
                    service.described(s) for s in service.sandboxes.values() if s.name in wanted
                ]
                answer = 200, {"sandboxes": found}
            elif sandbox := service.sandboxes.get(name):
                answer = service.act(self.command, sandbox, action, body)
            else:
                answer = _error(404, "sandbox not found")
        return self.reply(*answer)

    def toolbox(self, sandbox, words, body):
        if not sandbox or sandbox.status != "running":
            return self.reply(*_error(404, "sandbox is not running"))
        if self.headers["Authorization"] != f"Bearer token-{sandbox.name}":
            return self.reply(*_error(401, "Invalid access token"))
        match self.command, *words:
            case "POST", "processes" if channel := standins.start(sandbox.place, body["argv"]):
                process = _Process(channel, body)
                sandbox.processes[process.record["id"]] = process
                return self.reply(201, process.record)
            case "GET", "processes", name, "logs":
                events = sandbox.processes[name].follow(int(self.query.get("cursor", 0)))
                if self.service.cut_streams:
                    self.service.cut_streams -= 1
                    events = [next(events)]
                return self.stream(events)
            case "POST", "processes", name, "stdin":
                return self.reply(*_feed(sandbox.processes[name].channel, body))
            case "POST", "processes", name, "signals":
                sandbox.processes[name].kill()
                return self.reply(204, None)
            case "GET", "system", "metrics":
                return self.reply(200, _sample(sandbox))
        return self.reply(*_error(404, "no such route"))


def _feed(channel, body):
    try:
        is_binary = body.get("encoding") == "base64"
        channel.write(base64.b64decode(body["data"]) if is_binary else body["data"].encode())
        if body["eof"]:
            channel.end_input()
    except OSError:
        return _error(409, "the process has ended")
    return 204, None


def _sample(sandbox):
    cpu, memory, disk = MACHINES.metrics(sandbox.place)
    return {
        "timestamp": _stamp(time.time()),
        "cpuCount": 2,
        "cpuUtilization": min(cpu / 200, 1),
        "memoryUsageBytes": memory,
        "memoryTotalBytes": 2**30,
        "diskUsageBytes": disk,
        "diskTotalBytes": 2**30,
    }
