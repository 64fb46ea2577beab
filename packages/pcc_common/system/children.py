"""Starting, detaching and ending child processes.

The signal policy:

- A child of `start` is in one of three places. In OUR group it gets the terminal's Ctrl-C along
  with us. In its own GROUP it does not, and whoever started it must `end` it. In its own SESSION it
  also has no terminal, so it cannot stop to ask for a password.
- `end` sends SIGTERM, waits for the grace period, then sends SIGKILL. Both go to the child's whole
  group if it leads one, so that what it started ends with it.
- A child of `detach` has its own session and none of our streams. It outlives us, and nothing here
  ends it.
- `finish` waits for the child, and not for a background job that it started, as a git hook may.
- A child gets no stdin unless it is given one: ours may hold the next records of a pipeline.

`user_commands` runs what the user configured under the same policy. Two places have rules of their
own: `pcc_session.launch.agent_process` hands an agent the terminal, and `pcc_mcp.children` is
asynchronous.
"""

import math
import os
import select
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any, Literal

Child = subprocess.Popen[bytes]
Finished = subprocess.CompletedProcess[bytes]
Stream = int | IO[Any] | None
Place = Literal["our group", "group", "session"] | int
"""A number is a process group to join."""

PIPE, NOTHING, STDOUT = subprocess.PIPE, subprocess.DEVNULL, subprocess.STDOUT
TimedOut = subprocess.TimeoutExpired
GRACE = 5.0
_LINGER = 0.25
"""How long after a child's exit its pipes are still read."""
_LARGEST_PIPE = 1 << 20


def start(
    argv: Sequence[str],
    *,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Stream = NOTHING,
    stdout: Stream = PIPE,
    stderr: Stream = PIPE,
    place: Place = "our group",
    pass_fds: Sequence[int] = (),
    bufsize: int = -1,
    umask: int = -1,
) -> Child:
    """Start a program. A stream that is None is shared with this process."""
    return subprocess.Popen(
        argv,
        bufsize=bufsize,
        cwd=cwd,
        env=env,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        pass_fds=pass_fds,
        umask=umask,
        start_new_session=place == "session",
        process_group=place if isinstance(place, int) else 0 if place == "group" else None,
    )


def finish(child: Child, stdin: bytes | None = None, *, timeout: float | None = None) -> Finished:
    """Feed the child and collect its output. After TIMEOUT, end it and raise `TimedOut`."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    try:
        out, err = _exchange(child, memoryview(stdin or b""), deadline)
        child.wait(timeout and max(deadline - time.monotonic(), 0))
    except TimedOut:
        end(child)
        raise
    return subprocess.CompletedProcess(child.args, child.returncode, out, err)


def _exchange(child: Child, unsent: memoryview, deadline: float) -> tuple[bytes, bytes]:
    """Like `communicate`, which would also wait for a background job that inherited the pipes."""
    received: dict[object, list[bytes]] = {child.stdout: [], child.stderr: []}
    with selectors.PollSelector() as pipes:
        for pipe in filter(None, (child.stdout, child.stderr)):
            pipes.register(pipe, selectors.EVENT_READ, pipe)
        if child.stdin and not child.stdin.closed:
            with suppress(BrokenPipeError):
                child.stdin.flush()
            pipes.register(child.stdin, selectors.EVENT_WRITE, child.stdin)
        give_up = math.inf
        while pipes.get_map():
            now = time.monotonic()
            if child.poll() is not None:
                give_up = min(give_up, now + _LINGER)
            elif now >= deadline:
                raise TimedOut(child.args, 0)
            for key, _ in pipes.select(max(min(_LINGER, min(deadline, give_up) - now), 0.001)):
                if key.events == selectors.EVENT_WRITE:
                    with suppress(BrokenPipeError):
                        if unsent := unsent[os.write(key.fd, unsent[: select.PIPE_BUF]) :]:
                            continue
                elif chunk := os.read(key.fd, _LARGEST_PIPE):
                    received[key.data].append(chunk)
                    continue
                pipes.unregister(key.fd)
                with suppress(BrokenPipeError):
                    key.data.close()
            if now >= give_up:
                break
        for key in pipes.get_map().values():
            if key.events == selectors.EVENT_READ:  # With no reader the job would die of SIGPIPE.
                start(["/bin/cat"], cwd="/", stdin=key.fd, stdout=NOTHING, stderr=NOTHING)
            key.data.close()
    return b"".join(received[child.stdout]), b"".join(received[child.stderr])


def run(
    argv: Sequence[str],
    *,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
    place: Place = "our group",
) -> Finished:
    """Run a program to its end, and return its status and output. An interruption ends it."""
    child = start(argv, cwd=cwd, env=env, stdin=PIPE, place=place)
    try:
        return finish(child, stdin, timeout=timeout)
    except KeyboardInterrupt:
        end(child)
        raise


def detach(
    argv: Sequence[str],
    *,
    cwd: str = "/",
    env: Mapping[str, str] | None = None,
    stderr: Stream = NOTHING,
) -> Child:
    """Start a program that outlives this process and its terminal."""
    return start(argv, cwd=cwd, env=env, stdout=NOTHING, stderr=stderr, place="session")


def end(child: Child, *, grace: float | None = GRACE, group: int | None = None) -> None:
    """End the child and close its pipes. With no GRACE it is never killed, only waited for.

    GROUP is needed only for a child that joined another's process group.
    """
    if child.poll() is None:
        with suppress(ProcessLookupError):
            group = group or (child.pid if os.getpgid(child.pid) == child.pid else None)
        send = partial(signal_group, group) if group else child.send_signal
        send(signal.SIGTERM)
        deadline = time.monotonic() + (math.inf if grace is None else grace)
        while child.poll() is None and time.monotonic() < deadline:
            try:
                # Reading keeps a child that is writing from blocking.
                child.communicate(timeout=0.02)
            except TimedOut:
                pass
            except (ValueError, OSError):  # Its pipes are closed already.
                time.sleep(0.02)
        if grace is not None:
            send(signal.SIGKILL)
        child.wait()
    for pipe in filter(None, (child.stdin, child.stdout, child.stderr)):
        with suppress(OSError):
            pipe.close()


def signal_group(leader: int, number: signal.Signals) -> None:
    """Signal a process group, which may be gone. macOS refuses one that has only zombies."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
