"""A scripted model on loopback, speaking the Messages API, for the real Claude Code to talk to."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


def tool(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


class Failure(NamedTuple):
    """A step at which the API answers with an error."""

    status: int
    error: dict
    headers: tuple = ()

    def send(self, handler):
        body = json.dumps({"type": "error", "error": self.error}).encode()
        handler.send_response(self.status)
        for header in (("Content-Type", "application/json"), *self.headers):
            handler.send_header(*header)
        handler.send_header("Content-Length", str(len(body)))
        handler.end_headers()
        handler.wfile.write(body)


class Model:
    """Answers a conversation's Nth turn with SCRIPT[N], and with "done" after that.

    A step is text, a `tool(...)`, a `Failure`, or a function from the request to one of those.
    """

    def __init__(self, *script):
        self.script = script
        self.requests = []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.model = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    @property
    def heard(self):
        """All the messages of the latest turn, as one string."""
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    def environment(self):
        """The whole environment for Claude Code: the test's scratch one, and a dummy key."""
        return {
            **{name: os.environ[name] for name in ("HOME", "PCC_HOME", "PATH")},
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),  # For `support.warm`.
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def answer(self, request):
        if not request.get("tools"):  # A side question, such as a title for the conversation.
            return "ok"
        self.requests.append(request)
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        step = self.script[turn] if turn < len(self.script) else "done"
        return step(request) if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.partition("?")[0].endswith("/v1/messages"):
            self.send_error(404)
            return
        step = self.server.model.answer(request)
        if isinstance(step, Failure):
            step.send(self)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _events(step, request["model"]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _events(step, model):
    if isinstance(step, str):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step}
    else:
        block, stop = {**step, "id": f"toolu_{os.urandom(8).hex()}", "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{os.urandom(8).hex()}", "type": "message", "role": "assistant"}
    yield {
        "type": "message_start",
        "message": {**message, "model": model, "content": [], "usage": usage},
    }
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}
