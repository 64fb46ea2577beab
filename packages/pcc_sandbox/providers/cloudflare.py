"""Boxes as Cloudflare containers, through the HTTP bridge of @cloudflare/sandbox 0.12."""

import binascii
import json
import math
import os
import socket
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from typing import TYPE_CHECKING

from pcc_common.config import Config
from pcc_common.errors import PccError, Refused
from pcc_sandbox import provider, retries, settings
from pcc_sandbox.channels import guest
from pcc_sandbox.channels.base64_channel import Armour
from pcc_sandbox.provider import (
    BoxLocation,
    BoxRequest,
    Capabilities,
    Metrics,
    Provider,
    State,
    Unavailable,
)
from pcc_sandbox.retries import AtCapacity, TransientError, retried

if TYPE_CHECKING:
    import httpx2

KEY = "CLOUDFLARE_SANDBOX_API_KEY"
_NO_KEY = f"{KEY} is not set. Export the bridge's SANDBOX_API_KEY under that name."
_PIECE = 4 << 20
"""The bridge takes 32 MiB at most, and holds each piece in a Worker's memory several times."""
_STREAMS = {"stdout": provider.STDOUT, "stderr": provider.STDERR}
_START = 'set_up && live_for "$1" && shift && { setsid "$@" </dev/null >/dev/null 2>&1 & }'
_WHERE = 'echo "top=$top"'


class Cloudflare:
    def offer(self, config: Config, network: bool) -> Capabilities:
        if not config.get(settings.CLOUDFLARE_URL):
            account = os.environ.get("CLOUDFLARE_ACCOUNT_ID")
            raise Unavailable(
                "CLOUDFLARE_SANDBOX_URL is not set. Deploy the sandbox bridge to "
                f"{f'account {account}' if account else 'your account'}, and export its address."
            )
        if not os.environ.get(KEY):
            raise Unavailable(_NO_KEY)
        if not network:
            raise Unavailable("the bridge cannot close a box's network. Use another provider.")
        return Capabilities("container", "open", config.get(settings.CLOUDFLARE_RATE))

    def foresee(self, config: Config, box_id: str) -> BoxLocation:
        url = _address(str(config.get(settings.CLOUDFLARE_URL)), box_id)
        return BoxLocation({"url": url}, guest.WORKDIR, guest.HOME)

    def create(self, config: Config, wish: BoxRequest) -> BoxLocation:
        place, seconds = self.foresee(config, wish.id), str(math.ceil(wish.lifetime))
        status, said = _run(place, f"{_START} && {_WHERE}", seconds, *guest.argv("keep_time"))
        if status:
            raise guest.unfit(said)
        top = said.rpartition("top=")[2]
        return place._replace(workdir=top + guest.WORKDIR, home=top + guest.HOME)

    def state(self, place: BoxLocation) -> State:
        # The bridge answers for a container that has gone by starting an empty one. Only the plain
        # word counts, since what follows cannot be undone.
        if _run(place, "has_time || echo ended")[1] != "ended":
            return "running"
        self.remove(place)
        return "gone"

    def shell(self, place: BoxLocation) -> provider.Channel:
        return _Command(place.handle["url"])

    def metrics(self, place: BoxLocation) -> Metrics:
        size = _run(place, 'du -sk "$work" 2>/dev/null')[1].partition("\t")[0]
        return Metrics(disk_bytes=int(size) * 1024 if size.isdecimal() else None)

    def extend(self, place: BoxLocation, expires_at: float) -> float:
        status, said = _run(place, 'live_for "$1"', str(math.ceil(expires_at - time.time())))
        if status:
            raise PccError(f"cannot extend the box ({said[-200:]}). Fetch your work.")
        return expires_at

    def pause(self, place: BoxLocation) -> None:
        raise Refused("cannot pause the box: Cloudflare drops an idle one's files. Let it run.")

    def resume(self, place: BoxLocation, expires_at: float) -> None:
        raise Refused("Cloudflare cannot start a box again. Create another.")

    def stop(self, place: BoxLocation) -> None:
        self.remove(place)

    def remove(self, place: BoxLocation) -> None:
        _request("DELETE", place.handle["url"])


@cache
def _address(bridge: str, _box_id: str) -> str:
    """Get the box's URL from the bridge, once for a box.

    This only draws an id: the first command starts its container.
    """
    url = f"{bridge.rstrip('/')}/v1/sandbox"
    try:
        return f"{url}/{_request('POST', url).json()['id']}"
    except (ValueError, KeyError, TypeError):
        raise Unavailable(f"{url} is no sandbox bridge. Check its address.") from None


class _Command:
    """The channel of one shell.

    The bridge gives a command no stdin, so that goes up as files, which `fed` puts together.
    """

    def __init__(self, url: str) -> None:
        self._armour, call = Armour(), os.urandom(8).hex()
        self._files, self._sent = f"{url}/file{guest.CONTROL}/{call}", 0
        self._has_gap = False
        self._response = retried(_exec)(url, guest.argv('fed "$@"', call, *self._armour.argv))

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            piece = data[start : start + _PIECE]
            self._put(len(piece), piece)

    def end_input(self) -> None:
        self._put("end", b".")

    def _put(self, label: object, content: bytes) -> None:
        if self._has_gap:
            raise BrokenPipeError
        try:
            _request("PUT", f"{self._files}.{self._sent}.{label}", content)
        except PccError as error:
            # An end of input would pass for all of it, so hang up: that leaves no status.
            self._has_gap = True
            stream = self._response.extensions["network_stream"]
            stream.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
            raise BrokenPipeError from error
        self._sent += 1

    def read(self) -> Iterator[tuple[int, bytes]]:
        events = _events(self._response)
        return self._armour.unwrap((_STREAMS[e], text) for e, text in events if e in _STREAMS)

    def status(self) -> int | None:
        return self._armour.status

    def close(self) -> None:
        self._response.close()


@retried
def _run(place: BoxLocation, call: str, *arguments: str) -> tuple[int, str]:
    """Call a function of guest.sh, and return its status and what it printed."""
    said = ""
    with closing(_exec(place.handle["url"], guest.argv(call, *arguments))) as response:
        for event, text in _events(response):
            if event == "exit":
                return json.loads(text)["exit_code"], said.strip()
            said += json.loads(text)["error"] if event == "error" else text
    raise TransientError(
        f"the container broke off ({said.strip()[-200:] or 'no reason'}). Try again."
    )


def _exec(url: str, argv: list[str]) -> "httpx2.Response":
    return _send("POST", f"{url}/exec", json.dumps({"argv": argv}).encode(), stream=True)


def _events(response: "httpx2.Response") -> Iterator[tuple[str, str]]:
    """Yield server-sent events, until the stream ends or breaks."""
    import httpx2

    with suppress(httpx2.HTTPError, httpx2.StreamError, ValueError):
        for sent in httpx2.EventSource(response):
            is_output = sent.event in _STREAMS
            yield (
                sent.event,
                binascii.a2b_base64(sent.data).decode("latin-1") if is_output else sent.data,
            )


@retried
def _request(method: str, url: str, content: bytes | None = None) -> "httpx2.Response":
    return _send(method, url, content, stream=False)


def _send(method: str, url: str, content: bytes | None, *, stream: bool) -> "httpx2.Response":
    if not (key := os.environ.get(KEY, "").strip()):
        raise PccError(_NO_KEY, code="no_key")
    import httpx2

    kind = "application/octet-stream" if method == "PUT" else "application/json"
    headers = {"Authorization": f"Bearer {key}", "Content-Type": kind}
    # A command may be silent for any length of time.
    timeout = httpx2.Timeout(120, connect=15, read=None if stream else 120)
    try:
        client = _client()
        request = client.build_request(
            method, url, content=content, headers=headers, timeout=timeout
        )
        response = client.send(request, stream=stream)
        if response.is_success:
            return response
        said = response.read().decode(errors="replace")
    except httpx2.LocalProtocolError:
        raise Unavailable(f"{KEY} is not a key. Export the bridge's SANDBOX_API_KEY.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise TransientError(f"cannot reach the bridge ({error}). Check your network.") from error
    if response.status_code == 401:
        raise Unavailable(f"the bridge refuses {KEY}. Export its SANDBOX_API_KEY.")
    with suppress(ValueError, KeyError, TypeError):
        said = str(json.loads(said)["error"])
    message = f"the bridge says {response.status_code}: {said[:200]}. See `wrangler tail`."
    if response.status_code == 503:
        raise AtCapacity(message, response.headers.get("Retry-After"))
    if response.status_code in retries.STATUSES:
        raise TransientError(message, response.headers.get("Retry-After"))
    raise Unavailable(message)


@cache
def _client() -> "httpx2.Client":
    import httpx2

    return httpx2.Client()


PROVIDER: Provider = Cloudflare()
