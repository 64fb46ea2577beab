"""Running a command in a box, in front or detached, and stopping it."""

import os
import shlex
import signal
import time
from contextlib import suppress

from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_common.system import log
from pcc_sandbox.commands import following
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.provider import STDERR, STDOUT
from pcc_sandbox.scripting import calls, scripts
from pcc_sandbox.scripting.scripts import Command
from pcc_sandbox.state import steps
from pcc_sandbox.state.box_log import LIMIT, Journal
from pcc_sandbox.state.boxes import Box
from pcc_sandbox.state.steps import Step

TIMED_OUT = 124


class _Signalled(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


class _Recorder:
    """Passes a step's output on at once, and logs it a line at a time."""

    def __init__(self, step: Step, secrets: list[bytes]) -> None:
        self.step, self.secrets = step, secrets
        self.journal = Journal(step.box)
        self.offsets = {STDOUT: 0, STDERR: 0}
        self.unlogged = {STDOUT: b"", STDERR: b""}

    def __call__(self, stream: int, data: bytes) -> None:
        calls.relay(stream, data)
        if self.offsets[stream] < LIMIT:
            self._log(stream, self.unlogged[stream] + data, to_the_end=False)

    def close(self) -> None:
        for stream, data in self.unlogged.items():
            self._log(stream, data, to_the_end=True)
        self.journal.close()

    def _log(self, stream: int, data: bytes, *, to_the_end: bool) -> None:
        where = self.step.id, stream, self.offsets[stream]
        size = self.journal.add(
            *where, data, at=time.time(), secrets=self.secrets, to_the_end=to_the_end
        )
        self.offsets[stream] += size
        self.unlogged[stream] = data[size:]


def begin(db: Store, box: Box, command: Command, note: str | None, *, detached: bool) -> Step:
    argv = command.argv
    shown = argv[2] if argv[:2] == ["/bin/sh", "-c"] and len(argv) == 3 else shlex.join(argv)
    for secret in command.secrets:
        shown = shown.replace(os.fsdecode(secret), "***")
    return steps.begin(db, box, shown, command.cwd, note, detached)


def in_front(db: Store, box: Box, command: Command, step: Step | None) -> int:
    """Run COMMAND on our own streams, and return its status. With no STEP, it leaves no trace."""
    name = step.id if step else f"unlogged-{os.urandom(6).hex()}"
    recorder = _Recorder(step, command.secrets) if step else None
    outcome, status, began = "lost", None, time.monotonic()
    try:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _raise_signalled)
        script = scripts.in_front(box, name, command)
        status = calls.stream(box, script, recorder or calls.relay, calls.stdin())
        # When a box ends, its shells may just have time to report that they were killed.
        if status is None or status == 128 + signal.SIGKILL:
            lifetime.require_running(db, box)
        if status is None:
            raise PccError(f"lost touch with box {box.name}. See `pcc sandbox show {box.name}`.")
        outcome = "exited"
        if status == TIMED_OUT and command.timeout and time.monotonic() - began >= command.timeout:
            outcome = "timeout"
            log.say("the command ran out of time, and was stopped. Give a longer --timeout.")
    except (_Signalled, BrokenPipeError) as cause:
        outcome = "stopped"
        status = 128 + (cause.number if isinstance(cause, _Signalled) else signal.SIGPIPE)
        with suppress(PccError, _Signalled):
            calls.ask(box, scripts.stop(box, name))
    finally:
        if step and recorder:
            recorder.close()
            steps.finish(db, step, outcome, None if outcome == "lost" else status, time.time())
    return status


def _raise_signalled(number: int, _frame: object) -> None:
    raise _Signalled(number)


def detach(db: Store, box: Box, command: Command, step: Step, *, with_stdin: bool) -> None:
    try:
        calls.ask(box, scripts.detach(box, step.id, command), calls.stdin() if with_stdin else ())
    except PccError:
        steps.finish(db, step, "lost", None, time.time())
        raise


def stop(db: Store, box: Box, step: Step) -> Step:
    box = following.catch_up(db, box, step.id)
    if (step := steps.numbered(db, box, step.id)).ended_at is not None:
        return step
    if box.state != "running":
        raise lifetime.not_running(box)
    steps.mark_stopped(db, step)
    calls.ask(box, scripts.stop(box, step.id))
    deadline = time.monotonic() + 10
    for _ in following.rounds(db, box, step.id):
        if time.monotonic() > deadline:
            break
    return steps.numbered(db, box, step.id)
