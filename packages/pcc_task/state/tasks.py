"""The table of tasks. A stage is written before it starts, so any runner can go on from there."""

import json
import os
import time
from typing import NamedTuple

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_common.state.store import Store
from pcc_common.system import clock
from pcc_common.vcs import repos
from pcc_task.state import tables

QUEUED, RUNNING, SUCCEEDED, FAILED = "queued", "running", "succeeded", "failed"
TIMEOUT, KILLED, OVER_BUDGET, SKIPPED = "timeout", "killed", "over_budget", "skipped"
PREPARING, UPLOADING, WORKING = "preparing", "uploading", "working"
COLLECTING, CLOSING = "collecting", "closing"
LANDING, REPAIRING = "landing", "repairing"
"""The stages that --land adds. By then the box has ended, and the work is in the workspace."""
LANDED, PR_OPEN = "landed", "pr_open"

ACTIVE = "ended_at IS NULL"
UNSETTLED = "(ended_at IS NULL OR stage IS NOT NULL)"
"""Active, or ended with its work still in a box that was kept."""

ABANDON = "abandon"
"""A file in a task's folder: end its box even if the work cannot be brought home."""
IGNORED = "ignored"
"""A folder there: the files that the agent made and git ignores."""

SCHEMA = tables.SCHEMA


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
    after: str = "{}"
    """The tasks that it waits for, as a JSON object of names by id."""
    land: bool = False
    landing: str | None = None
    landing_reason: str | None = None
    landing_at: float | None = None
    """The status, reason and time of its last landing."""
    repairs: int = 0
    repair_of: str | None = None
    """In the row of a repair, the id of the workspace that it mends."""
    has_prompt: bool = False
    """Its request is still stored after its end. Before that: it is to be, should the task fail."""
    notified: bool = False
    launches: int = 0
    """How often its agent was resumed."""
    stalls: int = 0
    waited: float = 0
    """Seconds since `agent_since` that were spent waiting for the model's API."""
    paused_at: float | None = None
    paused_until: float | None = None
    box_paused: float = 0
    """Seconds for which its box was paused, and so cost nothing."""
    box_paused_at: float | None = None
    conversation: str | None = None
    """The agent's conversation, once it has had to be resumed."""

    @property
    def time_used(self) -> float:
        """How much of its timeout is gone."""
        return (self.paused_at or time.time()) - (self.agent_since or time.time()) - self.waited

    @property
    def waits_for(self) -> dict[str, str]:
        found: dict[str, str] = json.loads(self.after)
        return found

    @property
    def is_landing(self) -> bool:
        return self.stage in (LANDING, REPAIRING)

    @property
    def went_well(self) -> bool:
        """Whether it succeeded and, with --land, its work landed or has a pull request."""
        must_land = self.land and self.path is not None
        return self.status == SUCCEEDED and (self.landing in (LANDED, PR_OPEN) or not must_land)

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
        until = self.box_paused_at or min(time.time(), self.box_until or time.time())
        return max(0, until - self.box_since - self.box_paused)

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


def of_workspace(db: Store, workspace_id: str) -> Task | None:
    """Return the task that made a workspace."""
    return next(reversed(select(db, "workspace = ? AND repair_of IS NULL", workspace_id)), None)


def require(caller: Caller, word: str) -> Task:
    """Find a task by its id or its box's, from anywhere, or by its name in this repository.

    A name means the task that is under way, else the latest. A task comes before its repairs.
    """
    db = caller.db.require(SCHEMA)
    found = select(db, "id = ?1 OR box = ?1", word) or select(
        db, "repo = ? AND name = ?", caller.repo.key, word
    )
    if not found:
        raise UsageError(f"there is no task named {word!r}. See `pcc task list`.", code="not_found")
    return max(reversed(found), key=lambda task: (not task.is_settled, not task.repair_of))


def update(db: Store, task: Task, **changes: object) -> Task:
    """Store CHANGES, and return the task with whatever other processes have changed too."""
    db.update("tasks", task.id, changes)
    return by_id(db, task.id)


def ask_to_stop(db: Store, status: str, reason: str, condition: str, *values: object) -> None:
    """Ask the runner to stop the tasks that meet CONDITION.

    The first request wins. Once the agent has ended, only a landing is left to stop.
    """
    db.execute(
        "UPDATE tasks SET stop = ?, reason = ?"
        f" WHERE stop IS NULL AND (outcome IS NULL OR (land AND outcome = ?)) AND {ACTIVE}"
        f" AND {condition}",
        [status, reason, SUCCEEDED, *values],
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
        "workspace_id": task.workspace,
        "after": list(task.waits_for.values()),
        "land": bool(task.land),
        "landing": task.landing,
        "landing_reason": task.landing_reason,
        "repairs": task.repairs,
        "repair_of": task.repair_of,
        "paused_until": clock.stamp(task.paused_until),
    }
