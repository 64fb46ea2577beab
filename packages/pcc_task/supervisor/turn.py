"""One run of the agent's program, which does not outlive the supervisor."""

import os
import select
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_common.system import children, log
from pcc_task import agents, masking
from pcc_task.supervisor import natives, registry, turn_environment
from pcc_task.supervisor.registry import Supervisor

# It leads the agent's process group, and holds the supervisor's lock. When the supervisor is
# killed its stdin ends, so no agent works unwatched, and no two work on one conversation.
_GUARD = "trap '' TERM; read -r _; kill -TERM 0; sleep 2; kill -KILL 0"
_LOG_LIMIT = 4 << 20


class Outcome(NamedTuple):
    status: str
    summary: str
    error: str | None


class CannotResume(PccError):
    code = "cannot_resume"


class Run:
    def __init__(self, db: Store, supervisor: Supervisor, setup: natives.Setup, lock: int) -> None:
        self.db, self.supervisor, self.setup, self.lock = db, supervisor, setup, lock
        self.native = natives.named(supervisor.options.agent)
        self.report = agents.Report()
        self.complaints: list[str] = []

    def take(self, prompt: str, must_stop: Callable[[], bool]) -> Outcome:
        with self._agent(prompt) as child:
            for line in _lines(child, turn_environment.secrets(self.supervisor.options), must_stop):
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
        if self.supervisor.conversation and not self.report.conversation:
            raise CannotResume(cause)
        return Outcome(
            registry.FAILED, self.report.summary, f"{self.supervisor.options.agent}: {cause}."
        )

    @contextmanager
    def _agent(self, prompt: str) -> Iterator[children.Child]:
        argv = [
            self.supervisor.options.cli,
            *self.native.argv(self.setup, self.supervisor.conversation),
        ]
        log.command(argv)
        guard = children.start(
            ["/bin/sh", "-c", _GUARD],
            stdin=children.PIPE,
            stdout=None,
            stderr=None,
            place="group",
            pass_fds=[self.lock],
        )
        try:
            with tempfile.TemporaryFile(dir=self.supervisor.file()) as stdin:
                stdin.write(prompt.encode())
                stdin.seek(0)
                child = children.start(
                    argv,
                    cwd=self.supervisor.directory,
                    env=self.setup.environment,
                    stdin=stdin,
                    place=guard.pid,
                )
            with child:
                try:
                    yield child
                finally:
                    children.end(child, group=guard.pid)
        finally:
            # The guard alone: a server that the agent left running is there for the person to try.
            guard.kill()
            guard.communicate()

    def _hear(self, line: str) -> None:
        if line.strip() and not line.lstrip().startswith(("{", "WARNING", "Warning", "at ")):
            self.complaints = [*self.complaints[-3:], line]
        said = agents.progress(agents.named(self.supervisor.options.agent), line, self.report)
        opened = self.report.conversation
        if opened and opened != self.supervisor.conversation:
            if self.supervisor.conversation:
                raise CannotResume("it opened another one instead, and was stopped")
            self.supervisor = registry.update(self.db, self.supervisor, conversation=opened)
        if self.report.has_spoken and not self.supervisor.has_spoken:
            self.supervisor = registry.update(self.db, self.supervisor, has_spoken=True)
        write_log(self.supervisor, said)


def write_log(supervisor: Supervisor, lines: list[str]) -> None:
    if not lines:
        return
    with open(supervisor.file("log"), "a", encoding="utf-8", errors="replace") as file:
        file.writelines(log.printable(line) + "\n" for line in lines)
        if file.tell() > _LOG_LIMIT:
            os.replace(supervisor.file("log"), supervisor.file("log.1"))


def _lines(
    child: children.Child, secrets: masking.Secrets, must_stop: Callable[[], bool]
) -> Iterator[str]:
    """Yield its output until it exits. What it left running may hold its pipes open for longer."""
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
