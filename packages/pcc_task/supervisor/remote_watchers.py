"""A child for each remote server, which keeps the agent present there and tells of its reviews."""

import json
import os
import select
import time
from collections.abc import Callable
from contextlib import suppress

from pcc_common.output import Record
from pcc_common.state import sessions
from pcc_common.state.store import Store
from pcc_common.system import children
from pcc_task.supervisor import servers, turn
from pcc_task.supervisor.registry import Supervisor
from pcc_task.supervisor.servers import Server

_PATIENCE = 60
_RESTART_AFTER = 30
_GRACE = 5


class RemoteWatchers:
    def __init__(self, db: Store, supervisor: Supervisor, must_stop: Callable[[], bool]) -> None:
        self.db, self.supervisor, self.must_stop = db, supervisor, must_stop
        self.children: dict[str, _Child] = {}
        self.troubles: list[str] = []
        """What only a person can mend, and has not been told yet."""

    def ask(self) -> None:
        """Bring what is stored up to date. A server that was out of reach is not waited for."""
        for server in servers.of(self.db, self.supervisor):
            is_new = server.url not in self.children
            child = self._child(server)
            child.ask()
            if is_new or not server.error:
                self._await(server, child)

    def mark_delivered(self, server: Server, review_id: str) -> None:
        self._child(server).ask(review_id)

    def have_news(self) -> bool:
        return any(
            self._hear(supervisor, self._child(supervisor), 0)
            for supervisor in servers.of(self.db, self.supervisor)
        )

    def close(self) -> None:
        for child in self.children.values():
            child.end()

    def _child(self, server: Server) -> "_Child":
        child = self.children.get(server.url)
        if not child or (child.has_ended and time.monotonic() > child.began + _RESTART_AFTER):
            child = self.children[server.url] = _Child(server.lookout, self.supervisor)
            child.ask()
        return child

    def _await(self, server: Server, child: "_Child") -> None:
        deadline = time.monotonic() + _PATIENCE
        while True:
            self._hear(server, child, 0.1)
            if child.has_ended or child.last.get("answered") == child.asked:
                return
            if self.must_stop():
                deadline = min(deadline, time.monotonic() + _GRACE)
            if time.monotonic() > deadline:
                child.end()

    def _hear(self, server: Server, child: "_Child", seconds: float) -> bool:
        child.listen(seconds)
        if not child.last:
            return False
        (known,) = (
            supervisor
            for supervisor in servers.of(self.db, self.supervisor)
            if supervisor.url == server.url
        )
        reviews, error = child.last["reviews"], child.last["error"]
        heard = known._replace(reviews=known.reviews if reviews is None else reviews, error=error)
        if error and error != child.told:
            child.told = error
            trouble = f"cannot watch the reviews on {server.url}: {error}"
            if error != known.error:
                turn.write_log(self.supervisor, [trouble])
            if child.last["needs_person"]:
                self.troubles.append(trouble)
        if heard != known:
            servers.update(self.db, self.supervisor, heard)
        return heard != known


class _Child:
    """A process that answers each line with a `lookout` record, and ends when its stdin does."""

    def __init__(self, command: list[str], supervisor: Supervisor) -> None:
        self.began, self.asked, self.has_ended = time.monotonic(), 0, False
        self.last: Record = {}
        self.told: str | None = None
        self._unfinished, self._complaint = b"", "its lookout has ended."
        self._process = children.start(
            # Through sh, a program that has gone since is a lookout that ends like any other.
            ["/bin/sh", "-c", 'exec "$@"', "sh", *command],
            bufsize=0,
            cwd="/",
            env=os.environ | {sessions.AGENT_VARIABLE: supervisor.id},
            stdin=children.PIPE,
            stdout=children.PIPE,
            stderr=children.STDOUT,
        )

    def ask(self, line: str = "") -> None:
        assert self._process.stdin
        if not self.has_ended:
            self.asked += 1
            with suppress(BrokenPipeError):
                self._process.stdin.write(f"{line}\n".encode())

    def listen(self, seconds: float) -> None:
        pipe = self._process.stdout
        assert pipe
        while not self.has_ended and select.select([pipe], [], [], seconds)[0]:
            if not (chunk := pipe.read(1 << 16)):
                self.end()
                return
            *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
            for line in lines:
                if line.startswith(b'{"type":"lookout"'):
                    self.last = json.loads(line)
                else:
                    self._complaint = line.decode(errors="replace")[:500]
            seconds = 0

    def end(self) -> None:
        children.end(self._process, grace=_GRACE)
        self.has_ended = True
        self.last = {"reviews": None, "error": self._complaint, "needs_person": False}
