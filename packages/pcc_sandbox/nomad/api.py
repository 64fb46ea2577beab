"""Nomad's HTTP API, with the variables that its own command reads."""

import binascii
import http.client
import json
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

from pcc_sandbox import provider, retries
from pcc_sandbox.provider import Unavailable
from pcc_sandbox.retries import Passing, retried

_STREAMS = {"stdout": provider.STDOUT, "stderr": provider.STDERR}
_PIECE = 256 << 10


class Missing(Unavailable):
    """Nomad has no such job, allocation or file."""


class Cluster:
    """WHERE has its `address`, and may have a `namespace` and a `region`."""

    def __init__(self, where: dict[str, str]) -> None:
        self.address = where["address"]
        self._scope = {key: where[key] for key in ("namespace", "region") if where.get(key)}

    def ask(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        said = retried(self.send)(method, path, body, **query)
        try:
            return json.loads(said or "null")
        except ValueError:
            raise Unavailable(f"{self.address} is not Nomad. Check NOMAD_ADDR.") from None

    def send(self, method: str, path: str, body: object = None, /, **query: object) -> bytes:
        content = None if body is None else json.dumps(body)
        try:
            with closing(self.connect()) as connection:
                connection.request(method, self.path(path, **query), content, credentials())
                response = connection.getresponse()
                said = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise self.unreachable(error) from error
        if response.status != 200:
            raise refusal(response.status, said, response.headers["Retry-After"])
        return said

    def path(self, path: str, /, **query: object) -> str:
        return f"/v1/{path}?{urlencode(self._scope | query)}"

    def connect(self) -> http.client.HTTPConnection:
        url = urlsplit(self.address)
        kind = _Secure if url.scheme == "https" else http.client.HTTPConnection
        connection = kind(url.netloc or "localhost", timeout=30)
        if url.scheme == "unix":
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(30)
            connection.sock.connect(url.path)
        else:
            connection.connect()
        return connection

    def unreachable(self, error: Exception) -> Unavailable:
        why = getattr(error, "strerror", None) or error
        is_lasting = isinstance(error, ssl.SSLError | FileNotFoundError | ConnectionRefusedError)
        return (Unavailable if is_lasting else Passing)(
            f"cannot reach Nomad at {self.address} ({why}). Check that `nomad status` works."
        )


def credentials() -> dict[str, str]:
    token = os.environ.get("NOMAD_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise Unavailable("NOMAD_TOKEN is not a token. Export a token's secret id.")
    return {"X-Nomad-Token": token} if token else {}


def refusal(status: int, body: bytes, after: object = None) -> Unavailable:
    said = " ".join(body.decode(errors="replace").split())[:300].rstrip(".")
    if status in (401, 403):
        return Unavailable(f"Nomad refuses ({said}). Export a NOMAD_TOKEN that may run boxes.")
    message = f"Nomad says {status}: {said}. See `nomad status`."
    if status == 404:
        return Missing(message)
    return Passing(message, after) if status in retries.STATUSES else Unavailable(message)


class _Secure(http.client.HTTPConnection):
    """Nomad's certificates name a role, such as server.global.nomad, and often no host."""

    default_port = http.client.HTTPS_PORT

    def connect(self) -> None:
        variable = os.environ.get
        context = ssl.create_default_context(
            cafile=variable("NOMAD_CACERT") or None, capath=variable("NOMAD_CAPATH") or None
        )
        if certificate := variable("NOMAD_CLIENT_CERT"):
            context.load_cert_chain(certificate, variable("NOMAD_CLIENT_KEY") or None)
        super().connect()
        name = variable("NOMAD_TLS_SERVER_NAME") or self.host
        self.sock = context.wrap_socket(self.sock, server_hostname=name)


class Exec:
    """A command in an allocation's task, as `nomad alloc exec` runs it."""

    def __init__(self, cluster: Cluster, allocation: str, task: str, argv: list[str]) -> None:
        from websockets.exceptions import InvalidStatus, WebSocketException
        from websockets.sync.client import connect

        query = {"task": task, "tty": "false", "command": json.dumps(argv)}
        path = cluster.path(f"client/allocation/{allocation}/exec", **query)
        self._status: int | None = None
        try:
            connection = cluster.connect()
            connection.sock.settimeout(None)
            # Nomad answers no ping while a command leaves its input unread.
            self._socket = connect(
                f"ws://{urlsplit(cluster.address).netloc or 'localhost'}{path}",
                sock=connection.sock,
                additional_headers=credentials(),
                compression=None,
                open_timeout=30,
                ping_timeout=None,
                close_timeout=0.1,
            )
        except InvalidStatus as error:
            raise refusal(error.response.status_code, bytes(error.response.body)) from error
        except (OSError, http.client.HTTPException, WebSocketException) as error:
            raise cluster.unreachable(error) from error

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            piece = binascii.b2a_base64(data[start : start + _PIECE], newline=False)
            self._send({"data": piece.decode()})

    def end_input(self) -> None:
        self._send({"close": True})

    def _send(self, stdin: dict[str, object]) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            self._socket.send(json.dumps({"stdin": stdin}))
        except ConnectionClosed:
            raise BrokenPipeError from None

    def read(self) -> Iterator[tuple[int, bytes]]:
        from websockets.exceptions import ConnectionClosed

        with suppress(ConnectionClosed):
            for message in self._socket:
                frame = json.loads(message)
                for name, stream in _STREAMS.items():
                    if data := (frame.get(name) or {}).get("data"):
                        yield stream, binascii.a2b_base64(data)
                if frame.get("exited"):
                    self._status = (frame.get("result") or {}).get("exit_code", 0)
                    return

    def status(self) -> int | None:
        return self._status

    @property
    def reason(self) -> str:
        """Why Nomad hung up, if it said."""
        return self._socket.close_reason or ""

    def close(self) -> None:
        # A polite close would wait for a writer that the command has left blocked.
        with suppress(OSError):
            self._socket.socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
