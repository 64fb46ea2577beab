"""Sending one script to a box, with its input, and reading what it prints."""

import os
import select
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from pcc_common.errors import PccError
from pcc_sandbox.boxes import Box
from pcc_sandbox.provider import STDERR, STDOUT, Channel

_BATCH = 1 << 20


def stream(
    box: Box, script: str, sink: Callable[[int, bytes], None], *, with_stdin: bool = False
) -> int | None:
    """Returns the script's status, or None if the box went away first."""
    with closing(box.driver.shell(box.place)) as channel:
        threading.Thread(target=_feed, args=[channel, script, with_stdin], daemon=True).start()
        for number, data in channel.read():
            sink(number, data)
        return channel.status()


def ask(box: Box, script: str, *, with_stdin: bool = False) -> tuple[bytes, bytes]:
    """The stdout and stderr of a script that must succeed."""
    said = {STDOUT: bytearray(), STDERR: bytearray()}
    status = stream(box, script, lambda n, data: said[n].extend(data), with_stdin=with_stdin)
    if status != 0:
        cause = said[STDERR][-200:].decode(errors="replace").strip() or "it gave no answer"
        raise PccError(f"cannot use box {box.name}: {cause}. See `pcc-sandbox show {box.name}`.")
    return bytes(said[STDOUT]), bytes(said[STDERR])


def _feed(channel: Channel, script: str, with_stdin: bool) -> None:
    # A command need not read its input.
    with suppress(OSError):
        channel.write(os.fsencode(script) + b"\n")
        for data in _stdin() if with_stdin else ():
            channel.write(data)
    with suppress(OSError):
        channel.end_input()


def _stdin() -> Iterator[bytes]:
    """All that is ready at a time, since a write may cost a round trip."""
    # From the background, reading a terminal would stop this whole process.
    with suppress(OSError):
        if os.tcgetpgrp(0) not in (0, os.getpgrp()):
            return
    while select.select([0], [], [])[0]:
        batch = bytearray()
        while len(batch) < _BATCH and select.select([0], [], [], 0)[0]:
            if not (data := os.read(0, _BATCH)):
                if batch:
                    yield bytes(batch)
                return
            batch += data
        yield bytes(batch)


def relay(number: int, data: bytes) -> None:
    """Write to our own stdout or stderr, even if someone has made it non-blocking."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(number, rest) :]
        except BlockingIOError:
            select.select([], [number], [])
