"""Scripted models on loopback for the real Codex and Gemini CLI. See `model.Model`."""

import json
import os
from http.server import BaseHTTPRequestHandler

from support.model import Failure, Model, tool


class _Streaming(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.keys.add(self.headers.get("x-goog-api-key") or self.headers.get("Authorization"))
        if not self.path.partition("?")[0].endswith(model.ROUTE):
            self.send_error(404)
            return
        step = model.answer(request)
        if isinstance(step, Failure):
            step.send(self)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in model.events(step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class _Other(Model):
    """Each answer uses 1,000 input tokens, of which 200 are cached, and 100 of output."""

    def __init__(self, *script):
        super().__init__(*script)
        self.server.RequestHandlerClass = _Streaming
        self.keys = set()

    @property
    def heard(self):
        return json.dumps(self.requests[-1][self.HISTORY], ensure_ascii=False)

    def environment(self):
        kept = ("HOME", "PCC_HOME", "PATH", "PYTHONPATH")
        return {name: os.environ.get(name, "") for name in kept} | self.variables()

    def answer(self, request):
        self.requests.append(request)
        turn = sum(map(self.is_answer, request[self.HISTORY]))
        step = self.script[turn] if turn < len(self.script) else "done"
        return step(request) if callable(step) else step


class CodexModel(_Other):
    """OpenAI's Responses API."""

    ROUTE, HISTORY = "/v1/responses", "input"

    @staticmethod
    def shell(command):
        return tool("exec_command", cmd=command, login=False, yield_time_ms=30000)

    def variables(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "dummy"}

    def is_answer(self, item):
        return item.get("role") == "assistant" or item.get("type") == "function_call"

    def events(self, step):
        serial = os.urandom(8).hex()
        if isinstance(step, str):
            content = [{"type": "output_text", "text": step}]
            item = {
                "type": "message",
                "id": f"msg_{serial}",
                "role": "assistant",
                "content": content,
            }
        else:
            call = {"name": step["name"], "arguments": json.dumps(step["input"])}
            call |= {"namespace": step["namespace"]} if "namespace" in step else {}
            item = {"type": "function_call", "call_id": f"call_{serial}", **call}
        usage = {
            "input_tokens": 1000,
            "input_tokens_details": {"cached_tokens": 200},
            "output_tokens": 100,
            "total_tokens": 1100,
        }
        yield {"type": "response.created", "response": {"id": f"resp_{serial}"}}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{serial}", "usage": usage}}


class GeminiModel(_Other):
    """The Gemini API. Name a model to the CLI, or it first asks which one to use."""

    ROUTE, HISTORY = ":streamGenerateContent", "contents"

    @staticmethod
    def shell(command):
        return tool("run_shell_command", command=command)

    def variables(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": "dummy"}

    def is_answer(self, content):
        return content["role"] == "model"

    def events(self, step):
        if isinstance(step, str):
            half = len(step) // 2
            yield {"candidates": [{"content": {"role": "model", "parts": [{"text": step[:half]}]}}]}
            part = {"text": step[half:]}
        else:
            part = {"functionCall": {"name": step["name"], "args": step["input"]}}
        yield {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": 1000,
                "cachedContentTokenCount": 200,
                "candidatesTokenCount": 100,
                "totalTokenCount": 1100,
            },
        }
