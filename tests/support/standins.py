"""What the stand-ins for clouds share: a server on loopback, faults to order, and machines."""

import json
import os
import shlex
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from pcc_common.errors import PccError
from pcc_sandbox import settings
from pcc_sandbox.native import bubblewrap
from pcc_sandbox.provider import BoxRequest
from pcc_sandbox.providers.native import PROVIDER as MACHINES

LOST_REPLY = "lost reply"
FOR_EVER = 3600


class Service:
    def __init__(self, folder, handler):
        self.sandboxes = {}
        self.faults = []
        """(method, end of the path, an HTTP status or LOST_REPLY), each used once."""
        self.lock = threading.RLock()
        self.config = {settings.NATIVE_ROOT: str(folder), settings.NATIVE_ISOLATION: "bubblewrap"}
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.server.service = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.over = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        threading.Thread(target=self._keep_time, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.over.set()
        for name in list(self.sandboxes):
            self.kill(name)
        self.server.shutdown()
        self.server.server_close()

    def _keep_time(self):
        while not self.over.wait(0.05):
            for name, sandbox in list(self.sandboxes.items()):
                if self.is_due(sandbox):
                    self.kill(name)

    def is_due(self, sandbox):
        return False

    def kill(self, name):
        with self.lock:
            if sandbox := self.sandboxes.pop(name, None):
                MACHINES.remove(sandbox.place)

    def bare_machine(self, name, network=True, *, as_root=True):
        """A native box with a /workspace.

        Its commands are root's if we are root and AS_ROOT. Without that /work is read-only.
        """
        place = MACHINES.create(self.config, BoxRequest(name, FOR_EVER, network, []))
        MACHINES.stop(place)
        folder = Path(place.handle["folder"])
        (folder / "workspace").mkdir()
        argv = json.loads((folder / "command.json").read_text())
        start = argv.index("--remount-ro")
        argv[start:start] = ["--bind", str(folder / "workspace"), "/workspace"]
        if not as_root:
            os.chown(folder / "workspace", *bubblewrap.user())
            argv[start:start] = ["--remount-ro", "/work", "--remount-ro", "/home/box"]
        elif os.geteuid() == 0:
            start = argv.index("--")
            powers = [
                word
                for c in ("CHOWN", "DAC_OVERRIDE", "FOWNER")
                for word in ("--cap-add", f"CAP_{c}")
            ]
            argv[start : start + len(bubblewrap.as_user())] = [*powers, "--"]
        (folder / "command.json").write_text(json.dumps(argv))
        MACHINES.resume(place, time.time() + FOR_EVER)
        return place


def start(place, argv):
    """The channel of a command in a machine, or None if that has ended."""
    with suppress(PccError, OSError):
        process = MACHINES.shell(place)
        process.write(("exec " + shlex.join(argv).replace("\n", "'\"$nl\"'") + "\n").encode())
        return process
    return None


class Handler(BaseHTTPRequestHandler):
    """A subclass has `route(path, body)`, and `error(status, message)` for a fault's body."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def serve(self):
        self.service, path, body = self.server.service, self.path.partition("?")[0], self.body()
        faults = self.service.faults
        is_due = faults and faults[0][0] == self.command and path.endswith(faults[0][1])
        self.fault = faults.pop(0)[2] if is_due else None
        if self.fault in (None, LOST_REPLY):
            self.route(path, body)
        else:
            self.reply(*self.error(self.fault, "not now"))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def reply(self, status, value, *headers):
        body = b"" if value is None else json.dumps(value).encode()
        self.begin(status, "application/json", ("Content-Length", str(len(body))), *headers)
        self.wfile.write(body)

    def begin(self, status, kind, *headers):
        if self.fault == LOST_REPLY:
            raise ConnectionAbortedError
        self.send_response(status)
        for header in (("Content-Type", kind), *headers, *[("Retry-After", "0")] * (status == 429)):
            self.send_header(*header)
        self.end_headers()

    def stream(self, events):
        """Server-sent EVENTS, each a name and its data."""
        self.begin(200, "text/event-stream", ("Connection", "close"))
        for name, data in events:
            self.wfile.write(f"event: {name}\ndata: {data}\n\n".encode())
