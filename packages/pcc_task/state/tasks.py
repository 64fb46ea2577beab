"""The table of tasks. A stage is written before it starts, so any runner can go on from there."""

import json
import os
import time
from typing import NamedTuple

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_common.state.store import Schema, Store
from pcc_common.system import clock
from pcc_common.vcs import repos

QUEUED, RUNNING, SUCCEEDED, FAILED = "queued", "running", "succeeded", "failed"
TIMEOUT, KILLED, OVER_BUDGET = "timeout", "killed", "over_budget"
PREPARING, UPLOADING, WORKING = "preparing", "uploading", "working"
COLLECTING, CLOSING = "collecting", "closing"

ACTIVE = "ended_at IS NULL"
UNSETTLED = "(ended_at IS NULL OR stage IS NOT NULL)"
"""Active, or ended with its work still in a box that was kept."""

ABANDON = "abandon"
"""A file in a task's folder: end its box even if the work cannot be brought home."""
IGNORED = "ignored"
"""A folder there: the files that the agent made and git ignores."""

SCHEMA = Schema(
    "task",
    (
        """
        CREATE TABLE tasks (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, name TEXT NOT NULL, batch TEXT NOT NULL,
            title TEXT NOT NULL, agent TEXT NOT NULL, status TEXT NOT NULL,
            created_at REAL NOT NULL, provider TEXT, rate REAL NOT NULL, budget REAL,
            stage TEXT, stop TEXT, outcome TEXT, reason TEXT, fault TEXT, fault_status INTEGER,
            workspace TEXT,
            base TEXT, box TEXT, isolation TEXT,
            box_base TEXT, box_since REAL, box_until REAL, started_at REAL,
            agent_since REAL, timeout REAL, ended_at REAL, exit_code INTEGER, summary TEXT,
            reserved REAL NOT NULL, agent_cost REAL NOT NULL, path TEXT, branch TEXT, tip TEXT,
            files INTEGER, flagged TEXT NOT NULL, reported INTEGER NOT NULL,
            expired INTEGER NOT NULL
        );
        CREATE INDEX tasks_by_repo ON tasks (repo, ended_at);
        CREATE INDEX tasks_by_batch ON tasks (batch);
        CREATE INDEX tasks_by_start ON tasks (started_at);
        """,
        """
        ALTER TABLE tasks ADD COLUMN git_user TEXT;
        ALTER TABLE tasks ADD COLUMN git_email TEXT;
        ALTER TABLE tasks ADD COLUMN granted TEXT;
        ALTER TABLE tasks ADD COLUMN estimate REAL;
        """,
    ),
    paths={"tasks": ("path",)},
    watched=("tasks",),
)


class Task(NamedTuple):
    id: str
    repo: str
    name: str
    batch: str
    title: str
    agent: str
    status: str
    created_at: float
    provider: str | None = None
    rate: float = 0
    """Dollars an hour for its box."""
    budget: float | None = None
    stage: str | None = None
    stop: str | None = None
    """Someone wants it stopped, and this is the status that it will then have."""
    outcome: str | None = None
    """The status that it will have once its work is home."""
    reason: str | None = None
    fault: str | None = None
    fault_status: int | None = None
    """What pcc itself could not do, and the exit status that goes with it."""
    workspace: str | None = None
    base: str | None = None
    box: str | None = None
    isolation: str | None = None
    box_base: str | None = None
    """The commit that stands for `base` in the box's own repository."""
    box_since: float | None = None
    box_until: float | None = None
    """When the box ended, or will at the latest."""
    started_at: float | None = None
    agent_since: float | None = None
    timeout: float = 0
    """What the agent was given: less than was asked, if its box cannot live so long."""
    ended_at: float | None = None
    exit_code: int | None = None
    summary: str | None = None
    reserved: float = 0
    agent_cost: float = 0
    path: str | None = None
    branch: str | None = None
    tip: str | None = None
    files: int | None = None
    flagged: str = "[]"
    reported: bool = False
    """Its last record has been printed by `run`, `wait` or `kill`."""
    expired: bool = False
    """Its log is gone, and the row is kept for what it cost."""
    git_user: str | None = None
    git_email: str | None = None
    granted: str | None = None
    """The names of the credentials that it was given, as JSON."""
    estimate: float | None = None

    @property
    def is_settled(self) -> bool:
        return self.ended_at is not None and self.stage is None

    @property
    def needs_secrets(self) -> bool:
        return not self.stop and self.stage in (None, PREPARING, UPLOADING)

    @property
    def box_seconds(self) -> float:
        if self.box_since is None:
            return 0
        return max(0, min(time.time(), self.box_until or time.time()) - self.box_since)

    @property
    def box_cost(self) -> float:
        return self.rate * self.box_seconds / 3600

    @property
    def cost(self) -> float:
        return self.box_cost + self.agent_cost

    @property
    def duration(self) -> float | None:
        return self.started_at and (self.ended_at or time.time()) - self.started_at

    @property
    def ignored_path(self) -> str | None:
        return folder if os.path.isdir(folder := self.file(IGNORED)) else None

    def file(self, name: str) -> str:
        return places.home("tasks", self.id, name)


def select(db: Store, condition: str, *values: object) -> list[Task]:
    """The tasks that meet an SQL condition, oldest first."""
    query = f"SELECT {', '.join(Task._fields)} FROM tasks WHERE {condition} ORDER BY rowid"
    return [Task(*row) for row in db.execute(query, values)]


def by_id(db: Store, task_id: str) -> Task:
    return select(db, "id = ?", task_id)[0]


def require(caller: Caller, word: str) -> Task:
    """By its id or its box's, from anywhere; or the latest of that name in this repository."""
    db = caller.db.require(SCHEMA)
    found = select(db, "id = ?1 OR box = ?1", word) or select(
        db, "repo = ? AND name = ?", caller.repo.key, word
    )
    if not found:
        raise UsageError(f"there is no task named {word!r}. See `pcc-task list`.", code="not_found")
    return found[-1]


def update(db: Store, task: Task, **changes: object) -> Task:
    """Returns the task as it is now, with what other processes have changed."""
    db.update("tasks", task.id, changes)
    return by_id(db, task.id)


def ask_to_stop(db: Store, status: str, reason: str, condition: str, *values: object) -> None:
    """The first request wins, and one that comes after the agent has ended changes nothing."""
    db.execute(
        "UPDATE tasks SET stop = ?, reason = ?"
        f" WHERE stop IS NULL AND outcome IS NULL AND {ACTIVE} AND {condition}",
        [status, reason, *values],
    )


def record(task: Task) -> Record:
    duration = task.duration
    return {
        "type": "task",
        "id": task.id,
        "name": task.name,
        "repo": repos.known_as(task.repo).root,
        "status": task.status,
        "stage": task.stage,
        "reason": task.fault or task.reason,
        "path": task.path,
        "branch": task.branch,
        "commit": task.tip,
        "files": task.files,
        "flagged": json.loads(task.flagged),
        "ignored_path": task.ignored_path,
        "title": task.title,
        "summary": task.summary,
        "agent": task.agent,
        "provider": task.provider,
        "box": task.box,
        "exit_code": task.exit_code,
        "batch": task.batch,
        "created_at": clock.stamp(task.created_at),
        "started_at": clock.stamp(task.started_at),
        "ended_at": clock.stamp(task.ended_at),
        "duration_seconds": None if duration is None else round(duration, 1),
        "cost_usd": round(task.cost, 4),
        "box_cost_usd": round(task.box_cost, 4),
        "agent_cost_usd": round(task.agent_cost, 4),
        "budget_usd": task.budget,
        "estimate_usd": task.estimate,
        "git_user": task.git_user,
        "git_email": task.git_email,
        "granted": json.loads(task.granted or "null"),
    }
