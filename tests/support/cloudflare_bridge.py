"""A stand-in on loopback for the HTTP bridge of @cloudflare/sandbox 0.12.10.

It follows that package's OpenAPI document and routes: output is text, a command has no stdin, files
go under /workspace and hold 32 MiB at most, and any request for an id without a running container
starts an empty one. As in the stock bridge, commands run as a user who owns only /workspace, and
there are three instances.
"""

import base64
import json
import os
import re
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from pcc_sandbox.provider import STDOUT
from support import standins
from support.standins import MACHINES

KEY = "bridge-key"
LARGEST_FILE = 32 << 20
INSTANCES = 3


class Service(standins.Service):
    def __init__(self, folder):
        super().__init__(folder, _Handler)

    def environment(self):
        return {"CLOUDFLARE_SANDBOX_URL": self.url, "CLOUDFLARE_SANDBOX_API_KEY": KEY}

    def container(self, name):
        with self.lock:
            if (
                name not in self.sandboxes
                or MACHINES.state(self.sandboxes[name].place) != "running"
            ):
                self.kill(name)
                self.sandboxes[name] = SimpleNamespace(place=self.bare_machine(name, as_root=False))
            return self.sandboxes[name].place


class _Handler(standins.Handler):
    def error(self, status, message):
        code = {401: "unauthorized", 502: "pool_error", 503: "capacity_exceeded"}.get(status)
        return status, {"error": message, "code": code or "invalid_request"}

    def route(self, path, body):
        found = re.fullmatch(r"/v1/sandbox(?:/([a-z2-7]{1,128})(?:/(exec|file)(/.+)?)?)?", path)
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return self.reply(*self.error(401, "Unauthorized"))
        match self.command, *(found.groups() if found else ()):
            case "POST", None, None, None:
                name = base64.b32encode(os.urandom(16)).decode().lower().rstrip("=")
                return self.reply(200, {"id": name})
            case "DELETE", str(name), None, None:
                self.service.kill(name)
                return self.reply(204, None)
            case _, str(name), str(), _ if len({*self.service.sandboxes, name}) > INSTANCES:
                return self.reply(*self.error(503, "instance limit reached"))
            case "POST", name, "exec", None:
                return self.stream(_output(self.service.container(name), json.loads(body)["argv"]))
            case "PUT", name, "file", str(file):
                return self.reply(*self.write(self.service.container(name), file, body))
        return self.reply(*self.error(404, "Not Found"))

    def write(self, place, file, content):
        if not os.path.normpath(file).startswith("/workspace/"):
            return self.error(403, "path must resolve to a location within /workspace")
        if len(content) > LARGEST_FILE:
            return self.error(413, "payload too large")
        target = Path(place.handle["folder"] + file)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        return 200, {"ok": True}


def _output(place, argv):
    """Not a generator, so that the command runs even if the reply is lost."""
    process = standins.start(place, argv)
    if process:
        process.end_input()
    return _events(process)


def _events(process):
    if process:
        with closing(process):
            for stream, data in process.read():
                text = base64.b64encode(data.decode(errors="replace").encode()).decode()
                yield "stdout" if stream == STDOUT else "stderr", text
            if (status := process.status()) is not None:
                yield "exit", json.dumps({"exit_code": status})
                return
    yield "error", json.dumps({"error": "the container exited", "code": "exec_transport_error"})
