"""Nomad's HTTP API, with the variables that its own command reads."""

import binascii
import json
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

from pcc_sandbox import provider, retries
from pcc_sandbox.provider import Unavailable
from pcc_sandbox.retries import TransientError, retried

_STREAMS = {"stdout": provider.STDOUT, "stderr": provider.STDERR}
_PIECE = 256 << 10


class Missing(Unavailable):
    """Nomad has no such job, allocation or file."""


class Cluster:
    """A client for one Nomad cluster.

    WHERE has its `address`, and may have a `namespace` and a `region`.
    """

    def __init__(self, where: dict[str, str]) -> None:
        self.address = where["address"]
        parts = urlsplit(self.address)
        self.socket_path = parts.path if parts.scheme == "unix" else None
        self._scope = {key: where[key] for key in ("namespace", "region") if where.get(key)}

    def ask(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        said = retried(self.send)(method, path, body, **query)
        try:
            return json.loads(said or "null")
        except ValueError:
            raise Unavailable(f"{self.address} is not Nomad. Check NOMAD_ADDR.") from None

    def send(self, method: str, path: str, body: object = None, /, **query: object) -> bytes:
        import httpx2

        try:
            # Loading the system's certificates is slow, and no use without TLS.
            trusted = self.tls() or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            transport = httpx2.HTTPTransport(verify=trusted, uds=self.socket_path)
            with httpx2.Client(transport=transport, timeout=30, trust_env=False) as client:
                response = client.request(
                    method,
                    self.url(path, **query),
                    json=body,
                    headers=credentials(),
                    extensions={"sni_hostname": self.tls_name},
                )
        except (OSError, httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self.unreachable(error) from error
        if response.status_code != 200:
            raise refusal(
                response.status_code, response.content, response.headers.get("Retry-After")
            )
        return response.content

    def url(self, path: str, /, **query: object) -> str:
        origin = "http://localhost" if self.socket_path else self.address.rstrip("/")
        return f"{origin}/v1/{path}?{urlencode(self._scope | query)}"

    @property
    def tls_name(self) -> str | None:
        """The name to check in Nomad's certificate: often a role, such as server.global.nomad."""
        return os.environ.get("NOMAD_TLS_SERVER_NAME") or urlsplit(self.address).hostname

    def tls(self) -> ssl.SSLContext | None:
        if not self.address.startswith("https:"):
            return None
        variable = os.environ.get
        context = ssl.create_default_context(
            cafile=variable("NOMAD_CACERT") or None, capath=variable("NOMAD_CAPATH") or None
        )
        if certificate := variable("NOMAD_CLIENT_CERT"):
            context.load_cert_chain(certificate, variable("NOMAD_CLIENT_KEY") or None)
        return context

    def unreachable(self, error: BaseException) -> Unavailable:
        # httpx2 wraps the system's error, which tells whether another try can help.
        while not isinstance(error, OSError) and (inner := error.__cause__ or error.__context__):
            error = inner
        why = getattr(error, "strerror", None) or error
        is_lasting = isinstance(error, ssl.SSLError | FileNotFoundError | ConnectionRefusedError)
        return (Unavailable if is_lasting else TransientError)(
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
    return TransientError(message, after) if status in retries.STATUSES else Unavailable(message)


class Exec:
    """A command in an allocation's task, as `nomad alloc exec` runs it."""

    def __init__(self, cluster: Cluster, allocation: str, task: str, argv: list[str]) -> None:
        from websockets.exceptions import InvalidStatus, WebSocketException
        from websockets.sync.client import connect

        query = {"task": task, "tty": "false", "command": json.dumps(argv)}
        url = cluster.url(f"client/allocation/{allocation}/exec", **query)
        self._status: int | None = None
        try:
            tls = cluster.tls()
            local: dict[str, Any] = {"unix": True, "path": cluster.socket_path}
            # Nomad answers no ping while a command leaves its input unread.
            self._socket = connect(
                "ws" + url.removeprefix("http"),
                ssl=tls,
                server_hostname=cluster.tls_name if tls else None,
                proxy=None,
                **(local if cluster.socket_path else {}),
                additional_headers=credentials(),
                compression=None,
                open_timeout=30,
                ping_timeout=None,
                close_timeout=0.1,
            )
        except InvalidStatus as error:
            raise refusal(error.response.status_code, bytes(error.response.body)) from error
        except (OSError, WebSocketException) as error:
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
        """Return why Nomad closed the connection, if it said."""
        return self._socket.close_reason or ""

    def close(self) -> None:
        # A polite close would wait for a writer that the command has left blocked.
        with suppress(OSError):
            self._socket.socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
