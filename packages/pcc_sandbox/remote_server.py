"""The far side of the ssh and nomad providers. Times arrive as spans, since clocks differ."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from pcc_common import errors
from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_common.system import files
from pcc_sandbox.provider import BoxLocation, BoxRequest, Unavailable
from pcc_sandbox.providers import native
from pcc_sandbox.remote.client import ANSWER, GREETING, HEADER

_NATIVE = native.PROVIDER


def main(wish_as_json: str | None = None) -> None:
    """Run `pcc-sandbox _serve`, or `pcc-sandbox _hold WISH`."""
    if wish_as_json:
        _hold(wish_as_json)
    else:
        _serve()


def _serve() -> None:
    """Answer the one request on stdin."""
    with open(0, "rb", buffering=0, closefd=False) as unbuffered, suppress(BrokenPipeError):
        request = json.loads(unbuffered.readline())
        _send(GREETING)
        _send_frame(ANSWER, _answer(lambda: _act(request)))


def _hold(wish_as_json: str) -> None:
    """Run as the task of a Nomad allocation: make a box, say where, and last as long as it does."""
    wish, local = _wish(json.loads(wish_as_json)), os.environ["NOMAD_TASK_DIR"]
    os.environ["NATIVE_SANDBOX_ROOT"] = local
    place = _place(wish.id)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        files.replace(f"{local}/box.json", _answer(lambda: _create(wish)))
        while _NATIVE.state(place) in ("running", "paused"):
            time.sleep(0.25)
    except KeyboardInterrupt:
        _NATIVE.stop(place)
    # A drained node or a lifetime may end it with work in it. Its secrets go, and the work stays.
    for private in ("home", "tmp"):
        native.delete(f"{place.handle['folder']}/{private}")


def _act(request: dict[str, Any]) -> object:
    place = BoxLocation({"folder": request.get("folder", "")}, "", "")
    until = time.time() + request.get("seconds", 0)
    actions: dict[str, Callable[[], object]] = {
        "offer": lambda: _NATIVE.offer(Config(None), request["network"])._asdict(),
        "create": lambda: _create(_wish(request["wish"])),
        "discard": lambda: _NATIVE.remove(_place(request["id"])),
        "state": lambda: _NATIVE.state(place),
        "shell": lambda: _shell(place),
        "metrics": lambda: _NATIVE.metrics(place)._asdict(),
        "extend": lambda: _NATIVE.extend(place, until),
        "pause": lambda: _NATIVE.pause(place),
        "resume": lambda: _NATIVE.resume(place, until),
        "stop": lambda: _NATIVE.stop(place),
        "remove": lambda: _NATIVE.remove(place),
    }
    if request["verb"] not in actions:
        raise Unavailable("the other machine's pcc is older than this one. Update it.")
    return actions[request["verb"]]()


def _answer(action: Callable[[], object]) -> bytes:
    try:
        return json.dumps({"value": action()}).encode()
    except (PccError, OSError) as error:
        cause = errors.explain(error)
        return json.dumps({"error": str(cause), "code": cause.code}).encode()


def _wish(fields: dict[str, Any]) -> BoxRequest:
    return BoxRequest(
        **{name: value for name, value in fields.items() if name in BoxRequest._fields}
    )


def _place(box_id: str) -> BoxLocation:
    return BoxLocation({"folder": native.folder_of(Config(None), box_id)}, "", "")


def _create(wish: BoxRequest) -> dict[str, Any]:
    config = Config(None)
    _NATIVE.offer(config, wish.network)
    # The answer to an earlier try may have been lost.
    _NATIVE.remove(_place(wish.id))
    return _NATIVE.create(config, wish)._asdict()


def _shell(place: BoxLocation) -> int | None:
    def feed() -> None:
        with suppress(OSError):
            while data := os.read(0, 1 << 20):
                channel.write(data)
        channel.end_input()

    with closing(_NATIVE.shell(place)) as channel:
        threading.Thread(target=feed, daemon=True).start()
        for stream, data in channel.read():
            _send_frame(stream, data)
        return channel.status()


def _send_frame(kind: int, data: bytes) -> None:
    _send(HEADER.pack(kind, len(data)) + data)


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
