import itertools
import json
import os
import queue
import subprocess
import threading

import jsonschema
import pytest


class Client:
    """A client that speaks the wire itself, so that a stray byte on it fails the test."""

    def __init__(self, argv, cwd, env, version):
        pipe = subprocess.PIPE
        self.server = subprocess.Popen(argv, cwd=cwd, env=os.environ | env, stdin=pipe, stdout=pipe)
        self.lines, self.ids = queue.Queue(), itertools.count(1)
        self.replies, self.notifications = {}, []
        threading.Thread(target=self._read, daemon=True).start()
        me = {"name": "test", "version": "1"}
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": me}
        if version < "2026":
            self.envelope = {}
            self.reply(self.request("initialize", **hello))
            self.send(method="notifications/initialized")
        else:  # No handshake: each request says it all.
            hello["clientCapabilities"] = hello.pop("capabilities")
            self.envelope = {"_meta": {f"io.modelcontextprotocol/{k}": hello[k] for k in hello}}
        listed = self.reply(self.request("tools/list"))["result"]["tools"]
        self.tools = {tool["name"]: tool for tool in listed}

    def _read(self):
        for line in self.server.stdout:
            self.lines.put(line)
        self.lines.put(b"the server has ended")

    def send(self, **message):
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.server.stdin.flush()

    def request(self, method, **params):
        self.send(id=(number := next(self.ids)), method=method, params=self.envelope | params)
        return number

    def listen(self):
        message = json.loads(self.lines.get(timeout=120))
        if "id" in message:
            self.replies[message["id"]] = message
        else:
            self.notifications.append(message)

    def reply(self, number):
        while number not in self.replies:
            self.listen()
        return self.replies[number]

    def notification(self, method):
        while not (found := [n for n in self.notifications if n["method"] == method]):
            self.listen()
        return found[0]["params"]

    def begin(self, tool, /, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)

    def call(self, tool, /, **arguments):
        result = self.reply(self.begin(tool, **arguments))["result"]
        assert not result.get("isError"), result["content"]
        jsonschema.validate(result["structuredContent"], self.tools[tool]["outputSchema"])
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return result["structuredContent"]

    def failure(self, tool, /, **arguments):
        result = self.reply(self.begin(tool, **arguments))["result"]
        assert result["isError"], result
        return result["content"][0]["text"]

    def close(self):
        self.server.stdin.close()
        return self.server.wait(timeout=120)


@pytest.fixture
def connect():
    clients = []

    def start(cwd, argv=("pcc-mcp",), version="2025-06-18", **env):
        clients.append(Client(argv, cwd, env, version))
        return clients[-1]

    yield start
    for client in clients:
        client.close()
