"""The table of repairs. Each step is written before it is taken, so any runner can go on."""

import json
import shlex
import time
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.state.holds import Hold
from pcc_common.state.store import Schema, Store
from pcc_common.system import clock, log
from pcc_common.vcs import repos
from pcc_task.repairing.combination import Combination
from pcc_task.state import tasks

RUNNING, REPAIRED, HELD, FAILED = "running", "repaired", "held", "failed"
UNCHANGED, TOLD = "unchanged", "told"
BOX, WORKSPACE, INBOX = "box", "workspace", "inbox"

SCHEMA = Schema(
    "repair",
    (
        """
        CREATE TABLE repairs (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, workspace TEXT NOT NULL, name TEXT NOT NULL,
            how TEXT NOT NULL, agent TEXT, landing TEXT NOT NULL, started_at REAL NOT NULL,
            status TEXT NOT NULL, task TEXT, paths TEXT, lander TEXT, saved TEXT,
            branch TEXT, base TEXT, hold TEXT, combination TEXT,
            verdict TEXT, reason TEXT, result TEXT, files TEXT NOT NULL, new_tip TEXT,
            ended_at REAL, restored_at REAL
        );
        CREATE INDEX repairs_by_repo ON repairs (repo, ended_at);
        CREATE INDEX repairs_by_workspace ON repairs (workspace);
        CREATE INDEX repairs_by_task ON repairs (task);
        """,
    ),
    paths={"repairs": ()},
    watched=("repairs",),
)


class Repair(NamedTuple):
    id: str
    repo: str
    workspace: str
    name: str
    how: str
    agent: str | None
    landing: str
    """The record of the failed landing, as JSON."""
    started_at: float
    status: str = RUNNING
    task: str | None = None
    """The row of `tasks` that has its log and its cost."""
    paths: str | None = None
    """The files that the workspace changes, as JSON. They are set when its turn comes."""
    lander: str | None = None
    """A process that will land the result. Its turn lasts until then."""
    saved: str | None = None
    branch: str | None = None
    base: str | None = None
    hold: str | None = None
    """These four are the workspace as it was: a snapshot's ref, and what its row said."""
    combination: str | None = None
    verdict: str | None = None
    """The status that it will have once the workspace is on its branch again."""
    reason: str | None = None
    result: str | None = None
    """A commit of the files as the agent left them, on top of the combined ones."""
    files: str = "[]"
    new_tip: str | None = None
    """Where the branch goes. None leaves it where it was."""
    ended_at: float | None = None
    restored_at: float | None = None

    @property
    def failed_landing(self) -> Record:
        landing: Record = json.loads(self.landing)
        return landing

    @property
    def given(self) -> Combination:
        assert self.combination
        return Combination.of(json.loads(self.combination))

    @property
    def earlier_hold(self) -> Hold | None:
        return Hold(*json.loads(self.hold)) if self.hold else None

    @property
    def can_be_restored(self) -> bool:
        return self.status in (REPAIRED, HELD) and self.restored_at is None


def select(db: Store, condition: str, *values: object) -> list[Repair]:
    """Return the repairs that meet an SQL condition, oldest first."""
    query = f"SELECT {', '.join(Repair._fields)} FROM repairs WHERE {condition} ORDER BY rowid"
    return [Repair(*row) for row in db.require(SCHEMA).execute(query, values)]


def of_task(db: Store, task_id: str) -> Repair:
    return select(db, "task = ?", task_id)[0]


def of_workspace(db: Store, workspace_id: str) -> list[Repair]:
    return select(db, "workspace = ?", workspace_id)


def under_way(db: Store, workspace_id: str) -> Repair | None:
    return next(iter(select(db, "workspace = ? AND ended_at IS NULL", workspace_id)), None)


def spent_on(db: Store, workspace_id: str) -> float:
    """Return what the task that made a workspace, if any, and its repairs have cost."""
    return sum(task.cost for task in tasks.select(db, "workspace = ?", workspace_id))


def update(db: Store, repair: Repair, **changes: object) -> Repair:
    db.update("repairs", repair.id, changes)
    return select(db, "id = ?", repair.id)[0]


def end(db: Store, repair: Repair, status: str, reason: str | None) -> Repair:
    """Store how it ended, and post the event."""
    reason = reason and log.printable(reason)
    data: event_kinds.RepairEnded = {"repair": repair.id, "name": repair.name, "status": status}
    text = f"The repair of {repair.name} has ended: {status}."
    with db.transaction():
        events.post(db, repair.repo, event_kinds.REPAIR_ENDED, text, data=data, once=repair.id)
        return update(db, repair, status=status, reason=reason, ended_at=time.time())


def forget(db: Store, repo_key: str, before: float) -> None:
    """Delete the repairs that ended BEFORE a time, unless their workspace is still there."""
    still_open = {workspace.id for workspace in workspaces.open_in(db, repo_key)}
    for repair in select(db, "repo = ? AND ended_at < ?", repo_key, before):
        if repair.workspace not in still_open:
            db.execute("DELETE FROM repairs WHERE id = ?", [repair.id])


def restore_command(name: str) -> str:
    return f"pcc-task repair --restore {shlex.quote(name)}"


def diff_command(repair: Repair) -> str | None:
    """Return the command that shows what the agent changed in the files that it was given."""
    return repair.result and f"git diff {repair.given.commit[:12]} {repair.result[:12]}"


def _failed_again(db: Store, repair: Repair) -> bool:
    """Return whether the first landing to fail after the repair failed as the one before it did."""
    condition = "address = ? AND kind = ? AND at > ?"
    values = (repair.workspace, event_kinds.LANDING_FAILED, repair.ended_at)
    later = events.select(db, condition, *values, limit=1) if repair.status == REPAIRED else []
    return any(event.data["status"] == repair.failed_landing["status"] for event in later)


def record(db: Store, repair: Repair) -> Record:
    task = next(iter(tasks.select(db.require(tasks.SCHEMA), "id = ?", repair.task)), None)
    workspace = workspaces.by_id(db, repair.workspace)
    is_open = workspace is not None and workspace.is_open
    name = workspace.name if workspace else repair.name
    return {
        "type": "repair",
        "id": repair.id,
        "repo": repos.known_as(repair.repo).root,
        "name": name,
        "workspace_id": repair.workspace,
        "cause": repair.failed_landing["status"],
        "status": repair.status,
        "reason": repair.reason,
        "failed_again": _failed_again(db, repair),
        "how": repair.how,
        "agent": repair.agent,
        "summary": task and task.summary,
        "files": json.loads(repair.files),
        "diff": diff_command(repair),
        "restore": restore_command(name) if is_open and repair.can_be_restored else None,
        "saved": repair.saved,
        "task": repair.task,
        "cost_usd": round(task.cost, 4) if task else 0,
        "started_at": clock.stamp(repair.started_at),
        "ended_at": clock.stamp(repair.ended_at),
        "restored_at": clock.stamp(repair.restored_at),
    }
