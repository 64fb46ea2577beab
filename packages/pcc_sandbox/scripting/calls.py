"""Sending one script to a box, with its input, and reading what it prints."""

import os
import select
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress

from pcc_common.errors import PccError
from pcc_sandbox.provider import STDERR, STDOUT, Channel
from pcc_sandbox.state.boxes import Box

_BATCH = 1 << 20


def stream(
    box: Box, script: str, sink: Callable[[int, bytes], None], given: Iterable[bytes] = ()
) -> int | None:
    """Run SCRIPT in the box, with GIVEN as its input and its output sent to SINK.

    Returns its status, or None if the box went away first.
    """
    with closing(box.driver.shell(box.place)) as channel:
        threading.Thread(target=_feed, args=[channel, script, given], daemon=True).start()
        for number, data in channel.read():
            sink(number, data)
        return channel.status()


def ask(box: Box, script: str, given: Iterable[bytes] = ()) -> tuple[bytes, bytes]:
    """Run a script that must succeed, and return its stdout and stderr."""
    said = {STDOUT: bytearray(), STDERR: bytearray()}
    if stream(box, script, lambda n, data: said[n].extend(data), given) != 0:
        cause = said[STDERR][-200:].decode(errors="replace").strip() or "it gave no answer"
        raise PccError(f"cannot use box {box.name}: {cause}. See `pcc sandbox show {box.name}`.")
    return bytes(said[STDOUT]), bytes(said[STDERR])


def _feed(channel: Channel, script: str, given: Iterable[bytes]) -> None:
    # A command need not read its input, which may be a file that is closed once it has ended.
    with suppress(OSError, ValueError):
        channel.write(os.fsencode(script) + b"\n")
        for data in given:
            for start in range(0, len(data), _BATCH):
                channel.write(data[start : start + _BATCH])
    with suppress(OSError):
        channel.end_input()


def stdin() -> Iterator[bytes]:
    """Yield our stdin, all that is ready at a time, since a write may cost a round trip."""
    # From the background, reading a terminal would stop this whole process.
    with suppress(OSError):
        if os.tcgetpgrp(0) not in (0, os.getpgrp()):
            return
    while select.select([0], [], [])[0]:
        batch = bytearray()
        while len(batch) < _BATCH and select.select([0], [], [], 0)[0]:
            if not (data := os.read(0, _BATCH - len(batch))):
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
