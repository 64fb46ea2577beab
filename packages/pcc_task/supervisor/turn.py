"""One run of the agent's program, which does not outlive the supervisor."""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_common.system import log
from pcc_task import agents, masking
from pcc_task.supervisor import natives, registry, turn_environment
from pcc_task.supervisor.registry import Supervisor

# It leads the agent's process group, and holds the supervisor's lock. When the supervisor is
# killed its stdin ends, so no agent works unwatched, and no two work on one conversation.
_GUARD = "trap '' TERM; read -r _; kill -TERM 0; sleep 2; kill -KILL 0"
_GRACE = 5
_LOG_LIMIT = 4 << 20


class Outcome(NamedTuple):
    status: str
    summary: str
    error: str | None


class CannotResume(PccError):
    code = "cannot_resume"


class Run:
    def __init__(self, db: Store, it: Supervisor, setup: natives.Setup, lock: int) -> None:
        self.db, self.it, self.setup, self.lock = db, it, setup, lock
        self.native = natives.named(it.options.agent)
        self.report = agents.Report()
        self.complaints: list[str] = []

    def take(self, prompt: str, must_stop: Callable[[], bool]) -> Outcome:
        with self._agent(prompt) as child:
            for line in _lines(child, turn_environment.secrets(self.it.options), must_stop):
                self._hear(line)
            status = child.poll()
        if status == 0 and self.report.ended_well and self.report.conversation:
            return Outcome(registry.SUCCEEDED, self.report.summary, None)
        if must_stop():
            return Outcome(registry.STOPPED, self.report.summary, None)
        if status and status < 0:
            cause = f"it was killed by signal {-status}"
        else:
            cause = self.report.error or " ".join(self.complaints) or f"its status was {status}"
        cause = " ".join(cause.split())[:500].rstrip(".")
        if self.it.conversation and not self.report.conversation:
            raise CannotResume(cause)
        return Outcome(registry.FAILED, self.report.summary, f"{self.it.options.agent}: {cause}.")

    @contextmanager
    def _agent(self, prompt: str) -> Iterator[subprocess.Popen[bytes]]:
        argv = [self.it.options.cli, *self.native.argv(self.setup, self.it.conversation)]
        log.command(argv)
        guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD], stdin=subprocess.PIPE, pass_fds=[self.lock], process_group=0
        )
        try:
            with tempfile.TemporaryFile(dir=self.it.file()) as stdin:
                stdin.write(prompt.encode())
                stdin.seek(0)
                child = subprocess.Popen(
                    argv,
                    cwd=self.it.directory,
                    env=self.setup.environment,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    process_group=guard.pid,
                )
            with child:
                try:
                    yield child
                finally:
                    _end(child, guard.pid)
        finally:
            # The guard alone: a server that the agent left running is there for the person to try.
            guard.kill()
            guard.communicate()

    def _hear(self, line: str) -> None:
        if line.strip() and not line.lstrip().startswith(("{", "WARNING", "Warning", "at ")):
            self.complaints = [*self.complaints[-3:], line]
        said = agents.progress(agents.named(self.it.options.agent), line, self.report)
        opened = self.report.conversation
        if opened and opened != self.it.conversation:
            if self.it.conversation:
                raise CannotResume("it opened another one instead, and was stopped")
            self.it = registry.update(self.db, self.it, conversation=opened)
        if self.report.has_spoken and not self.it.has_spoken:
            self.it = registry.update(self.db, self.it, has_spoken=True)
        write_log(self.it, said)


def write_log(it: Supervisor, lines: list[str]) -> None:
    if not lines:
        return
    with open(it.file("log"), "a", encoding="utf-8", errors="replace") as file:
        file.writelines(log.printable(line) + "\n" for line in lines)
        if file.tell() > _LOG_LIMIT:
            os.replace(it.file("log"), it.file("log.1"))


def _lines(
    child: subprocess.Popen[bytes], secrets: masking.Secrets, must_stop: Callable[[], bool]
) -> Iterator[str]:
    """Until it exits, and not until its pipes end: what it left running may hold them."""
    assert child.stdout and child.stderr
    streams = {pipe.fileno(): masking.Lines(secrets) for pipe in (child.stdout, child.stderr)}
    unfinished, has_exited = list(streams), False
    while not has_exited and not must_stop():
        has_exited = child.poll() is not None
        wait = 0 if has_exited else 0.2 if unfinished else 0.01
        for pipe in select.select(unfinished, [], [], wait)[0]:
            if chunk := os.read(pipe, 1 << 20):
                yield from streams[pipe].feed(chunk)
            else:
                unfinished.remove(pipe)
    for lines in streams.values():
        yield from lines.finish()


def _end(child: subprocess.Popen[bytes], group: int) -> None:
    if child.poll() is not None:
        return
    os.killpg(group, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE
    while child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.02)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
