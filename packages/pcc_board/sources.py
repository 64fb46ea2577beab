"""What the board asks of the tools, and the sign that makes it ask again."""

import time
from collections.abc import Callable, Hashable
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from pcc_board.change_detection import ChangeDetector
from pcc_common.output import Record
from pcc_common.state import presence
from pcc_common.system import clock, processes
from pcc_common.tools import Reply, Sibling


class Source(NamedTuple):
    command: str
    sign: Callable[[ChangeDetector, list[Record]], Hashable]
    """Given the signs and its last records."""
    quick: bool = True
    """The first page waits for the quick ones, and the others wait for that."""
    pause: float = 0.3
    """The least time between one answer and the next question."""
    needs_repo: bool = True
    """Otherwise it is asked outside any repository, and so answers for all."""


async def ask(tool: str, *args: str, directory: str, stdin: str = "") -> Reply:
    sibling = Sibling(tool, used_by=__name__)
    data = stdin.encode(errors="replace")
    return await run_in_threadpool(sibling.ask, *args, directory=directory, stdin=data)


async def records(tool: str, *args: str, directory: str, stdin: str = "") -> list[Record]:
    reply = await ask(tool, *args, directory=directory, stdin=stdin)
    if reply.error:
        raise reply.error
    return reply.records


async def diff(name: str, directory: str) -> list[Record]:
    return await records("session", "diff", "--renames", "--", name, directory=directory)


def _roster(signs: ChangeDetector) -> Hashable:
    return signs.alive, signs.count("common")


def _lapsed(found: list[Record]) -> Hashable:
    """Return the expiry times that have passed. Time alone ends a claim, and writes nothing."""
    now = clock.stamp(time.time())
    return frozenset(r["expires_at"] for r in found if r["expires_at"] and r["expires_at"] < now)


def _minute(found: list[Record]) -> Hashable:
    """Return the current minute while there are boxes. One can end with nothing written."""
    return time.time() // 60 if found else None


def _queue(signs: ChangeDetector, found: list[Record]) -> Hashable:
    """Return the signs of what ends a failure or a landing, and writes nothing."""
    checkouts = (signs.checkouts.get(record.get("workspace_id", "")) for record in found)
    landers = (processes.identify(pid) for pid in {r["pid"] for r in found if "pid" in r})
    return (signs.targets, *checkouts, *landers) if found else None


def _presences(boxes: list[Record]) -> Hashable:
    return tuple(presence.of(box["id"]) for box in boxes)


SOURCES = {
    "sessions": Source("session list --all", lambda s, _: (s.alive, s.count("common"))),
    "workspaces": Source("session workspaces --quick", lambda s, _: _roster(s)),
    "reviews": Source("review list", lambda s, _: s.count("review"), needs_repo=False),
    "tasks": Source("task list", lambda s, _: (s.count("task"), s.workspace_ids)),
    "queue": Source(
        "merge landings --standing --now",
        lambda s, last: (s.count("merge"), s.workspace_ids, _queue(s, last)),
        quick=False,
    ),
    "conflicts": Source(
        "merge radar --cached --hunks",
        lambda s, _: (_roster(s), s.count("merge")),
        quick=False,
    ),
    "events": Source("session events --limit 100", lambda s, _: s.last_event, quick=False),
    "takeovers": Source(
        "sandbox takeovers",
        lambda s, last: (s.count("sandbox_takeovers"), _minute(last)),
        quick=False,
        needs_repo=False,
    ),
    "supervisors": Source(
        "task status", lambda s, _: (s.alive, s.count("supervisor")), quick=False
    ),
    "claims": Source(
        "claim list", lambda s, last: (_roster(s), s.count("claim"), _lapsed(last)), quick=False
    ),
    "pulls": Source("merge_watch pulls", lambda s, _: s.count("merge_watch"), quick=False),
    "radar runs": Source("merge radar --when", lambda s, _: s.count("merge"), quick=False, pause=1),
    "landings": Source("merge landings", lambda s, _: s.count("merge"), quick=False, pause=2),
    "repairs": Source("task repair --list", lambda s, _: s.count("repair"), quick=False),
    "removed workspaces": Source(
        "session workspaces --all --quick",
        lambda s, _: s.count("common"),
        quick=False,
        pause=2,
    ),
    "budgets": Source(
        "task budget",
        lambda s, _: (s.count("task"), time.localtime().tm_yday),
        quick=False,
        pause=10,
    ),
    "boxes": Source(
        "sandbox list",
        lambda s, last: (s.count("sandbox"), _minute(last), _presences(last)),
        quick=False,
        pause=1,
        needs_repo=False,
    ),
}
CURRENT = (
    *("sessions", "workspaces", "tasks", "conflicts", "queue"),
    *("pulls", "reviews", "supervisors", "takeovers"),
)
"""The sources that answer `overview.gathering.QUESTIONS`."""
