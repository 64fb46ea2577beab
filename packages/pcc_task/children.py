"""Running the lower tools on a task's behalf."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from pcc_common.tools import Reply, Sibling

SESSION = Sibling("session", used_by=__name__)
SANDBOX = Sibling("sandbox", used_by=__name__)
SYNC = Sibling("sync", used_by=__name__)

Child = subprocess.Popen[bytes]


class Cancelled(Exception):
    pass


class Children:
    def __init__(self, directory: str, on_note: Callable[[str], None]) -> None:
        self._directory = directory
        self.on_note = on_note
        self._inherited: tuple[int, ...] = ()

    def outwait_orphans(self, lock_path: str, patience: float = 120) -> None:
        """A runner that was killed may have left children at work. They hold this lock."""
        descriptor = os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o600)
        self._inherited = (descriptor,)
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(0.05)

    def close(self) -> None:
        for descriptor in self._inherited:
            os.close(descriptor)

    def start(
        self, tool: Sibling, *args: str, stdout: IO[bytes] | None = None, reads_only: bool = False
    ) -> Child:
        return subprocess.Popen(
            tool.argv(*args),
            cwd=self._directory,
            stdin=subprocess.PIPE,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=() if reads_only else self._inherited,
            process_group=0,
        )

    def begin(self, tool: Sibling, verb: str, *args: str) -> Child:
        return self.start(tool, verb, "--json", *args)

    def finish(
        self, child: Child, cancelled: Callable[[], bool] | None = None
    ) -> list[dict[str, Any]]:
        """The records of a child from `begin`. Its error is raised, and its notes passed on."""
        while True:
            try:
                out, err = child.communicate(timeout=0.25 if cancelled else None)
                break
            except subprocess.TimeoutExpired:
                if cancelled and cancelled():
                    end(child)
                    raise Cancelled from None
        reply = Reply.parse(child.returncode, out, err)
        for note in reply.notes:
            self.on_note(note.partition(": ")[2] if note.startswith("pcc-") else note)
        if reply.error:
            raise reply.error
        return reply.records

    def ask(self, tool: Sibling, verb: str, *args: str) -> list[dict[str, Any]]:
        return self.finish(self.begin(tool, verb, *args))


def end(child: Child) -> None:
    if child.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGTERM)
    with suppress(ValueError):
        child.communicate()
