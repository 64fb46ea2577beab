"""Running the lower tools on a task's behalf."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from pcc_common.system import children, locks
from pcc_common.tools import Reply, Sibling

SESSION = Sibling("session", used_by=__name__)
SANDBOX = Sibling("sandbox", used_by=__name__)
SYNC = Sibling("sync", used_by=__name__)
MERGE = Sibling("merge", used_by=__name__)

Child = children.Child


class Cancelled(Exception):
    pass


class Children:
    def __init__(self, directory: str, on_note: Callable[[str], None]) -> None:
        self._directory = directory
        self.on_note = on_note
        self._inherited: tuple[int, ...] = ()

    def outwait_orphans(self, lock_path: str, patience: float = 120) -> None:
        """Wait for the children that a killed runner left at work. They hold this lock."""
        with suppress(locks.Busy):
            self._inherited = (locks.acquire(lock_path, timeout=patience),)

    def close(self) -> None:
        for descriptor in self._inherited:
            os.close(descriptor)

    def start(
        self, tool: Sibling, *args: str, stdout: IO[bytes] | None = None, reads_only: bool = False
    ) -> Child:
        return children.start(
            tool.argv(*args),
            cwd=self._directory,
            stdin=children.PIPE,
            stdout=stdout or children.PIPE,
            pass_fds=() if reads_only else self._inherited,
            place="group",
        )

    def begin(self, tool: Sibling, verb: str, *args: str) -> Child:
        return self.start(tool, verb, "--json", *args)

    def finish(
        self, child: Child, cancelled: Callable[[], bool] | None = None
    ) -> list[dict[str, Any]]:
        """Return the records of a child from `begin`, raise its error, and pass on its notes."""
        while True:
            try:
                out, err = child.communicate(timeout=0.25 if cancelled else None)
                break
            except children.TimedOut:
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
    """End a tool, and wait while it takes down whatever it had half made."""
    children.end(child, grace=None)
