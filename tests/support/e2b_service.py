"""A stand-in for E2B on loopback, for the real SDK: its REST API, and each sandbox's envd.

It runs commands, with a native box as the machine. It keeps both of E2B's clocks: a sandbox's
lifetime (300 s unless told, and an hour at most) and a command's deadline. They run SPEED times as
fast as real ones, so that a test of a long command is short.
"""

import base64
import json
import os
import re
import shlex
import struct
import threading
import time
from datetime import UTC, datetime
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

from pcc_common.errors import PccError
from pcc_sandbox.provider import STDOUT, BoxRequest
from pcc_sandbox.providers.native import PROVIDER as MACHINES
from support import standins

KEY = "e2b_" + "0" * 40
DEFAULT_LIFETIME, LONGEST_LIFETIME = 300, 3600
PAGE = 100
TEMPLATES = ("base", "custom")


class Service(standins.Service):
    def __init__(self, folder, speed=1):
        super().__init__(folder, _Handler)
        self.speed = speed
        self.created = []
        """The body of each request for a sandbox."""
        self.limit = 20
        """How many sandboxes may run at once."""
        self.pids = count(100)

    def environment(self):
        return {"E2B_API_KEY": KEY, "E2B_API_URL": self.url, "E2B_SANDBOX_URL": self.url}

    def is_due(self, sandbox):
        with self.lock:
            is_over = sandbox.state == "running" and time.time() > sandbox.end
            if is_over and sandbox.pauses:
                (MACHINES.pause if sandbox.keeps_memory else MACHINES.stop)(sandbox.place)
                sandbox.state = "paused"
            return is_over and not sandbox.pauses

    def create(self, body, key):
        if same := [s for s in list(self.sandboxes.values()) if key and s.key == key]:
            return 201, _described(same[0])
        if sum(s.state == "running" for s in list(self.sandboxes.values())) >= self.limit:
            return _error(429, "you have reached the maximum number of concurrent E2B sandboxes")
        self.created.append(body)
        seconds = body.get("timeout", DEFAULT_LIFETIME)
        if body["templateID"] not in TEMPLATES:
            return _error(404, f"template '{body['templateID']}' not found")
        if seconds > LONGEST_LIFETIME:
            return _error(400, "Timeout cannot be greater than 1 hours")
        name = "i" + os.urandom(8).hex()
        wish = BoxRequest(name, LONGEST_LIFETIME, body.get("allow_internet_access", True), [])
        place, now = MACHINES.create(self.config, wish), time.time()
        sandbox = self.sandboxes[name] = SimpleNamespace(
            name=name,
            key=key,
            place=place,
            state="running",
            pauses=body.get("autoPause", False),
            keeps_memory=body.get("autoPauseMemory", True),
            start=now,
            end=now + seconds / self.speed,
        )
        sandbox.variables, sandbox.processes = body["envVars"], {}
        sandbox.metadata, sandbox.hung = body["metadata"], False
        return 201, _described(sandbox)

    def page(self, query):
        """The sandboxes with that metadata, and the token of the next page."""
        wanted = {unquote(k): unquote(v) for k, v in parse_qsl(query.get("metadata", ""))}
        found = [s for s in self.sandboxes.values() if wanted.items() <= s.metadata.items()]
        start = int(query.get("nextToken", 0))
        end = start + min(int(query.get("limit", PAGE)), PAGE)
        return [*map(_described, found[start:end])], str(end) if found[end:] else ""

    def act(self, method, name, action, body):
        if not (sandbox := self.sandboxes.get(name)):
            return _error(404, f"sandbox {name} not found")
        asked = time.time() + body.get("timeout", DEFAULT_LIFETIME) / self.speed
        match method, action, sandbox.state:
            case "GET", None, _:
                return 200, _described(sandbox)
            case "GET", "metrics", _:
                return 200, [_sample(sandbox)]
            case "DELETE", None, _:
                self.kill(name)
            case "POST", "timeout", "running":
                sandbox.end = min(asked, sandbox.start + LONGEST_LIFETIME / self.speed)
            case "POST", "pause", "running":
                MACHINES.pause(sandbox.place)
                sandbox.state = "paused"
            case "POST", "connect", _ if body.get("timeout", 0) > LONGEST_LIFETIME:
                return _error(400, "Timeout cannot be greater than 1 hours")
            case "POST", "connect", "paused" if sandbox.hung and body.get("memory", True):
                code = "sandbox_snapshot_guest_agent_unresponsive"
                return 409, {"code": 409, "message": "no answer at pause", "error_code": code}
            case "POST", "connect", "running":
                sandbox.end = max(sandbox.end, asked)
                return 200, _described(sandbox)
            case "POST", "connect", "paused":
                MACHINES.resume(sandbox.place, time.time() + LONGEST_LIFETIME)
                sandbox.start, sandbox.end, sandbox.state = time.time(), asked, "running"
                return 201, _described(sandbox)
            case _:
                return _error(409, f"sandbox {name} is {sandbox.state}")
        return 204, None


def _error(code, message):
    return code, {"code": code, "message": message}


def _stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def _described(sandbox):
    return {
        "templateID": "base",
        "sandboxID": sandbox.name,
        "clientID": "c",
        "metadata": sandbox.metadata,
        "cpuCount": 2,
        "envdVersion": "0.6.0",
        "memoryMB": 512,
        "diskSizeMB": 1024,
        "state": sandbox.state,
        "startedAt": _stamp(sandbox.start),
        "endAt": _stamp(sandbox.end),
        "pausedRetentionSeconds": None,
        "expiresAt": None,
        "envdAccessToken": f"token-{sandbox.name}",
    }


def _sample(sandbox):
    cpu, memory, disk = MACHINES.metrics(sandbox.place)
    return {
        "timestamp": _stamp(time.time()),
        "timestampUnix": int(time.time()),
        "cpuCount": 2,
        "cpuUsedPct": cpu,
        "memUsed": memory,
        "diskUsed": disk,
        "memTotal": 2**29,
        "memCache": 0,
        "diskTotal": 2**30,
    }


class _Handler(standins.Handler):
    error = staticmethod(_error)

    def route(self, path, body):
        service = self.service
        route = re.fullmatch(r"(?:/v2)?/sandboxes(?:/(\w+))?(?:/(\w+))?", path)
        if not route:
            self.envd(path.rpartition("/")[2], body)
        elif self.headers["X-API-Key"] != KEY:
            self.reply(*_error(401, "Invalid API key"))
        elif route[1]:
            with service.lock:
                self.reply(*service.act(self.command, *route.groups(), json.loads(body or "{}")))
        elif self.command == "GET":
            with service.lock:
                found, token = service.page(dict(parse_qsl(urlsplit(self.path).query)))
            self.reply(200, found, ("X-Next-Token", token))
        else:
            self.reply(*service.create(json.loads(body), self.headers["Idempotency-Key"]))

    def envd(self, method, body):
        sandbox = self.server.service.sandboxes.get(self.headers["E2b-Sandbox-Id"])
        if not sandbox or sandbox.state != "running":
            self.reply(*_error(502, "The sandbox was not found"))
        elif method == "health":
            self.reply(204, None)
        elif self.headers["X-Access-Token"] != f"token-{sandbox.name}":
            self.reply(401, {"code": "unauthenticated", "message": "invalid access token"})
        elif method == "Start":
            self.start(sandbox, json.loads(body[5:]))
        else:
            request = json.loads(body)
            try:
                process = sandbox.processes[request["process"]["pid"]]
                if method == "SendInput":
                    process.write(base64.b64decode(request["input"]["stdin"]))
                else:
                    assert method == "CloseStdin", method
                    process.end_input()
            except (KeyError, OSError):
                self.reply(404, {"code": "not_found", "message": "process not found"})
            else:
                self.reply(200, {})

    def start(self, sandbox, request):
        service, config = self.server.service, request["process"]
        variables = [f"{k}={v}" for k, v in (sandbox.variables | config.get("envs", {})).items()]
        command = shlex.join(["env", *variables, config["cmd"], *config["args"]])
        try:
            process = MACHINES.shell(sandbox.place)
        except (PccError, OSError):
            self.reply(*_error(502, "The sandbox was not found"))
            return
        process.write(("cd; exec " + command.replace("\n", "'\"$nl\"'") + "\n").encode())
        if not request.get("stdin"):
            process.end_input()
        sandbox.processes[pid := next(service.pids)] = process
        self.send_response(200)
        self.send_header("Content-Type", "application/connect+json")
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        self.ended, self.sending = False, threading.Lock()
        late = {"error": {"code": "deadline_exceeded", "message": "context deadline exceeded"}}
        seconds = int(self.headers["Connect-Timeout-Ms"] or 0) / 1000 / service.speed
        deadline = threading.Timer(seconds, self.send, [late], {"last": True})
        try:
            self.send({"event": {"start": {"pid": pid}}})
            if seconds:
                deadline.start()
            for stream, data in process.read():
                name = "stdout" if stream == STDOUT else "stderr"
                self.send({"event": {"data": {name: base64.b64encode(data).decode()}}})
            if (status := process.status()) is not None:
                self.send({"event": {"end": {"exitCode": status, "exited": True}}})
                self.send({}, last=True)
        finally:
            deadline.cancel()
            sandbox.processes.pop(pid).close()

    def send(self, message, last=False):
        payload = json.dumps(message).encode()
        frame = struct.pack(">BI", 2 if last else 0, len(payload)) + payload
        with self.sending:
            if not self.ended:
                self.ended = last
                self.wfile.write(b"%x\r\n%s\r\n%s" % (len(frame), frame, b"0\r\n\r\n" * last))
