"""The HTTP server on loopback, and the means to call it."""

import http.client
import itertools
import json
import os
import queue
import subprocess
import threading
from urllib.parse import urlsplit

from support import world

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def add_key(name):
    return world.records("pcc-mcp", "keys", "add", name)[0]["key"]


def fetch(url, method="GET", body=None, key=None, **headers):
    """One request, with no redirect followed. The reply has its `body` read."""
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    if isinstance(body, dict):
        body = json.dumps(body)
        headers["Content-Type"] = "application/json"
        headers["Accept"] = "application/json, text/event-stream"
    connection = http.client.HTTPConnection(parts.netloc, timeout=120)
    connection.request(method, f"{parts.path}?{parts.query}".removesuffix("?"), body, headers)
    reply = connection.getresponse()
    reply.body = reply.read()
    connection.close()
    return reply


class Server:
    def __init__(self, *flags, env=None, cwd=None, port=0):
        self.flags, self.env, self.cwd, self.port = flags, os.environ | (env or {}), cwd, port
        self.start()

    def start(self):
        argv = ["pcc-mcp", "serve", "--http", f"--port={self.port}", *self.flags]
        self.process = subprocess.Popen(
            argv, env=self.env, cwd=self.cwd, stdout=subprocess.PIPE, text=True
        )
        self.url = world.checked_records(self.process.stdout.readline())[0]["url"]
        self.origin, self.port = self.url.removesuffix("/mcp"), self.port or urlsplit(self.url).port

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)


class Results:
    """For a client that has `ask(method, **params)`."""

    def result(self, tool, /, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)

    def call(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result.get("isError"), result["content"]
        return json.loads(result["content"][0]["text"])

    def tools(self):
        return {tool["name"] for tool in self.ask("tools/list")["tools"]}

    def failure(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result["isError"], result
        return result["content"][0]["text"]


class Direct(Results):
    """An MCP session straight over HTTP."""

    def __init__(self, url, key, **headers):
        self.url, self.key, self.headers, self.ids = url, key, headers, itertools.count(1)
        reply = self.post(id=0, method="initialize", params=HELLO)
        assert reply.status == 200, reply.body
        self.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]
        self.post(method="notifications/initialized")

    def post(self, **message):
        return fetch(self.url, "POST", {"jsonrpc": "2.0", **message}, self.key, **self.headers)

    def ask(self, method, **params):
        reply = self.post(id=next(self.ids), method=method, params=params)
        assert reply.status == 200, reply.body
        return json.loads(reply.body.rpartition(b"\ndata: ")[2])["result"]


class Stdio(Results):
    """An MCP session with a program, spoken on the wire so that a stray byte fails the test."""

    def __init__(self, *argv, **env):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(argv, env=os.environ | env, stdin=pipe, stdout=pipe)
        self.lines, self.ids, self.heard = queue.Queue(), itertools.count(1), []
        threading.Thread(target=self._read, daemon=True).start()
        self.hello = self.begin("initialize", **HELLO)

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self.lines.put(line)
        self.lines.put(b"the program has ended")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def begin(self, method, **params):
        self.send(id=(number := next(self.ids)), method=method, params=params)
        return number

    def wait(self, field, value):
        """The first message with that id or method that has not been waited for."""
        while not (found := [it for it in self.heard if it.get(field) == value]):
            self.heard.append(json.loads(self.lines.get(timeout=120)))
        self.heard.remove(found[0])
        return found[0]

    def ask(self, method, **params):
        if self.hello:
            self.hello = not self.wait("id", self.hello)
            self.send(method="notifications/initialized")
        reply = self.wait("id", self.begin(method, **params))
        assert "result" in reply, reply
        return reply["result"]

    def close(self):
        self.process.stdin.close()
        return self.process.wait(timeout=60)
