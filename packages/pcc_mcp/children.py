"""The one place where the server runs a command."""

import os
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from subprocess import PIPE
from typing import BinaryIO, NamedTuple

import anyio
from anyio.abc import ByteReceiveStream, Process

from pcc_common.state import sessions

Sink = Callable[[bytes], None]

_interruptible: set[Process] = set()


class Place(NamedTuple):
    """Where, and as whom, a call's commands run."""

    directory: str
    environment: Mapping[str, str]

    @property
    def session_id(self) -> str | None:
        return self.environment.get(sessions.ID_VARIABLE)


async def run(
    argv: Sequence[str], place: Place, stdin: bytes | BinaryIO, out: Sink, err: Sink, *, whole: bool
) -> int:
    """Run ARGV to its end, and give its status.

    Cancelling gives it a Ctrl-C, on which a tool undoes or finishes the step that it is in; a WHOLE
    command is left to finish. It is never killed, and is waited for either way.
    """
    with anyio.CancelScope(shield=True):
        # Three pipes keep it off the protocol, and a session keeps the client's signals off it.
        child = await anyio.open_process(
            argv,
            stdin=PIPE if isinstance(stdin, bytes) else stdin,
            cwd=place.directory,
            env=place.environment,
            start_new_session=True,
        )
    if not whole:
        _interruptible.add(child)
    ended = anyio.Event()

    async def attend() -> None:
        with anyio.CancelScope(shield=True):
            async with child, anyio.create_task_group() as pipes:
                pipes.start_soon(_drain, child.stdout, out)
                pipes.start_soon(_drain, child.stderr, err)
                if isinstance(stdin, bytes):
                    await _feed(child, stdin)
        ended.set()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(attend)
        try:
            await ended.wait()
        finally:
            _interrupt(child)
    assert child.returncode is not None
    return child.returncode


def interrupt_all() -> None:
    for child in list(_interruptible):
        _interrupt(child)


def _interrupt(child: Process) -> None:
    if child in _interruptible:
        _interruptible.remove(child)
        if child.returncode is None:
            # Only the tool itself: a git that it is running must get to its end.
            with suppress(ProcessLookupError):
                os.kill(child.pid, signal.SIGINT)


async def _feed(child: Process, data: bytes) -> None:
    assert child.stdin
    with suppress(anyio.BrokenResourceError, ConnectionError):
        if data:
            await child.stdin.send(data)
        await child.stdin.aclose()


async def _drain(stream: ByteReceiveStream | None, sink: Sink) -> None:
    assert stream
    async for chunk in stream:
        sink(chunk)
