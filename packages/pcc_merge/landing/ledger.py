"""The list of landings: an intent before the target moves, and afterwards what `--undo` needs."""

import time
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.settings.shared import RETENTION
from pcc_common.state import store
from pcc_common.state.workspaces import Workspace
from pcc_merge import tables

LANDING, LANDED, UNDOING = "landing", "landed", "undoing"


class Landing(NamedTuple):
    id: str
    repo: str
    workspace: str
    target: str
    tip: str
    """The workspace's."""
    previous: str
    result: str
    """The target before and after."""
    state: str
    at: float
    earlier_tip: str | None
    earlier_commit: str | None
    """What the workspace had on record of an earlier landing."""


def begin(
    caller: Caller, workspace: Workspace, target: str, tip: str, previous: str, result: str
) -> Landing:
    landing = Landing(
        *(store.new_id("l"), caller.repo.key, workspace.id, target, tip, previous, result),
        *(LANDING, time.time(), workspace.landed_tip, workspace.landed_commit),
    )
    expired = [caller.repo.key, LANDED, time.time() - caller.config.get(RETENTION)]
    tables.of(caller).execute(
        "DELETE FROM landings WHERE repo = ? AND state = ? AND at < ?", expired
    )
    caller.db.insert("landings", landing._asdict())
    return landing


def select(caller: Caller, state: str) -> list[Landing]:
    """Oldest first."""
    columns = ", ".join(Landing._fields)
    query = f"SELECT {columns} FROM landings WHERE repo = ? AND state = ? ORDER BY rowid"
    return [Landing(*row) for row in tables.of(caller).execute(query, [caller.repo.key, state])]


def mark(caller: Caller, landing: Landing, state: str) -> None:
    caller.db.update("landings", landing.id, {"state": state})


def drop(caller: Caller, landing: Landing) -> None:
    caller.db.execute("DELETE FROM landings WHERE id = ?", [landing.id])
