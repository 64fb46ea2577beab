"""The list of landings: an intent before the target moves, and afterwards what `--undo` needs."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.settings.shared import RETENTION
from pcc_common.state import event_kinds, events, store
from pcc_merge import tables
from pcc_merge.landing.candidates import Candidate

LANDING, LANDED, UNDOING = "landing", "landed", "undoing"


class Landing(NamedTuple):
    id: str
    repo: str
    workspace: str
    target: str
    tip: str
    """The workspace's HEAD."""
    previous: str
    result: str
    """The target before and after."""
    state: str
    at: float
    earlier_tip: str | None
    earlier_commit: str | None
    """What the workspace had on record of an earlier landing."""
    batch: str | None
    """Shared by the landings that one move of the target made."""


class Undone(NamedTuple):
    workspace: str
    name: str
    result: str


def begin(caller: Caller, target: str, candidates: Sequence[Candidate]) -> list[Landing]:
    """Record the intent to move TARGET to the last of CANDIDATES."""
    key, batch, now = caller.repo.key, store.new_id("b"), time.time()
    landings = [
        Landing(
            *(store.new_id("l"), key, c.workspace.id, target, c.tip, c.previous, c.commit),
            *(LANDING, now, c.workspace.landed_tip, c.workspace.landed_commit, batch),
        )
        for c in candidates
    ]
    expired = [key, LANDED, now - caller.config.get(RETENTION)]
    with tables.of(caller).transaction():
        caller.db.execute("DELETE FROM landings WHERE repo = ? AND state = ? AND at < ?", expired)
        for landing in landings:
            caller.db.insert("landings", landing._asdict())
    return landings


def select(caller: Caller, state: str) -> list[Landing]:
    """Return the landings that are in STATE, oldest first."""
    columns = ", ".join(Landing._fields)
    query = f"SELECT {columns} FROM landings WHERE repo = ? AND state = ? ORDER BY rowid"
    return [Landing(*row) for row in tables.of(caller).execute(query, [caller.repo.key, state])]


def mark(caller: Caller, landing: Landing, state: str) -> None:
    caller.db.update("landings", landing.id, {"state": state})


def drop(caller: Caller, *landings: Landing) -> None:
    with caller.db.transaction():
        caller.db.executemany("DELETE FROM landings WHERE id = ?", [[row.id] for row in landings])


def record_undo(caller: Caller, landing: Landing, name: str) -> None:
    """Replace LANDING with a note that never expires: other work may still hold its commits."""
    with caller.db.transaction():
        undone = Undone(landing.workspace, name, landing.result)
        caller.db.insert("undone_landings", {"repo": landing.repo, **undone._asdict()})
        drop(caller, landing)


def undone(caller: Caller) -> set[Undone]:
    query = "SELECT workspace, name, result FROM undone_landings WHERE repo = ?"
    found = {Undone(*row) for row in tables.of(caller).execute(query, [caller.repo.key])}
    # Earlier releases left only an event.
    told = events.of_kind(caller.db, caller.repo.key, event_kinds.LANDING_UNDONE)
    return found | {Undone(e.address or "", e.data["name"], e.data["commit"]) for e in told}
