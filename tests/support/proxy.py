"""A reverse proxy on loopback that takes notes, and loses replies when it is told to."""

import http.client
import socket
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Proxy:
    def __init__(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.server.request_queue_size = 128
        self.server.server_bind()
        self.server.server_activate()
        self.server.proxy = self
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.behind = free.getsockname()[1]
        self.under_way = []
        self.reset()

    def reset(self):
        self.seen = []
        self.faults = []
        """(bytes, fault), each used once on such a request: `drop`, `cut`, `502` or `mute`."""
        self.added_headers = {}
        self.is_down = False

    def count(self, text):
        return sum(text in it.path.encode() + it.body for it in self.seen)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def pass_on(self):
        proxy, body = self.server.proxy, self._body()
        headers = {k.lower(): v for k, v in self.headers.items()} | proxy.added_headers
        headers.pop("transfer-encoding", None)
        proxy.seen.append(seen := Seen(self.command, self.path, headers, body))
        if not proxy.is_down:
            proxy.under_way.append(seen)
            self._forward(proxy, headers, body)
            proxy.under_way.remove(seen)

    do_GET = do_POST = do_DELETE = pass_on

    def _forward(self, proxy, headers, body):
        fault = next((it for it in proxy.faults if it[0] in body), None)
        if fault:
            proxy.faults.remove(fault)
        behind = http.client.HTTPConnection("127.0.0.1", proxy.behind)
        with closing(behind), suppress(OSError, http.client.HTTPException):
            behind.request(self.command, self.path, body, headers)
            reply = behind.getresponse()
            if fault:
                reply.read()  # So the request has run to its end.
                self._fail(fault[1])
                return
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in ("transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.end_headers()
            while chunk := reply.read1():
                self.wfile.write(chunk)

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _fail(self, fault):
        if fault == "502":
            self.send_error(502)
        elif fault in ("cut", "mute"):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            if fault == "mute":
                self.rfile.read()

    def log_message(self, *_):
        pass
