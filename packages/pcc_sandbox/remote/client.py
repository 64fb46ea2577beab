"""Asking another machine's `pcc-sandbox _serve` about a native box, over any channel to it.

A request is one line of JSON, and a shell's input follows it. The reply is a greeting and then
frames, so that neither a login's chatter nor the carrier's own status is taken for the box's.
"""

import json
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from pcc_common.errors import PccError
from pcc_sandbox.provider import STDOUT, Channel, Unavailable

GREETING = b"\0pcc-sandbox 1\n"
HEADER = struct.Struct("!BI")
"""The stream or ANSWER, and the length."""
ANSWER = 0


class Silence(PccError):
    """The other side ended without an answer. The message is the last that its carrier said."""


class Call:
    """One request to the other machine.

    Raises `Silence` unless it is greeted. For the verb `shell`, it is that shell's channel.
    """

    def __init__(self, link: Channel, verb: str, **arguments: object) -> None:
        self._link, self._pieces = link, link.read()
        self._unread, self._complaint = bytearray(), b""
        self._answer: dict[str, Any] = {}
        self.write, self.end_input, self.close = link.write, link.end_input, link.close
        try:
            with suppress(OSError):
                link.write(json.dumps({"verb": verb, **arguments}).encode() + b"\n")
            while (start := self._unread.find(GREETING)) < 0:
                if not self._receive():
                    raise self._silence()
        except BaseException:
            link.close()
            raise
        del self._unread[: start + len(GREETING)]

    def read(self) -> Iterator[tuple[int, bytes]]:
        while header := self._take(HEADER.size):
            kind, size = HEADER.unpack(header)
            if (data := self._take(size)) is None:
                return
            if kind == ANSWER:
                self._answer = json.loads(data)
                return
            yield kind, data

    def status(self) -> int | None:
        return self._answer.get("value")

    def result(self) -> Any:
        with closing(self):
            list(self.read())
        if not self._answer:
            raise self._silence()
        return value_of(self._answer)

    def _take(self, size: int) -> bytes | None:
        while len(self._unread) < size:
            if not self._receive():
                return None
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def _receive(self) -> bool:
        stream, data = next(self._pieces, (None, b""))
        if stream == STDOUT:
            self._unread += data
        else:
            self._complaint = (self._complaint + data)[-1000:]
        return stream is not None

    def _silence(self) -> Silence:
        said = self._complaint.decode(errors="replace").strip().rpartition("\n")[2]
        return Silence(said.rstrip(".") or "it gave no answer")


def value_of(answer: dict[str, Any]) -> Any:
    if "error" in answer:
        kind = Unavailable if answer["code"] == Unavailable.code else PccError
        raise kind(answer["error"])
    return answer["value"]
