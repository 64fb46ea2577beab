"""One row for each piece of work, joined from the records that speak of it."""

import time
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.system import clock

UNFINISHED = ("failed", "timeout", "over_budget", "skipped")
"""How a task can end without its person having asked for that."""
SHOWN_FOR = 3 * 86400
"""For how long an unfinished task that left no workspace is shown. It spans a weekend."""


class Row(NamedTuple):
    """At least one of the first three records is not empty."""

    session: Record
    workspace: Record
    task: Record
    """The task that made the work."""
    repair: Record
    """The task that is repairing it now."""
    progress: Record
    """Its place in a landing that is under way."""
    failure: Record
    """Its last landing, if that failed and the work is unchanged since."""

    @property
    def main(self) -> Record:
        return self.session or self.workspace or self.task

    @property
    def id(self) -> str:
        """Its workspace's id if it has one, whichever of its records have been read."""
        return str(self.session.get("workspace_id") or (self.workspace or self.main)["id"])

    @property
    def name(self) -> str:
        return str(self.main["name"])

    @property
    def is_in_hand(self) -> bool:
        """Whether pcc is making, repairing or landing it."""
        return bool(self.progress or self.repair or is_active(self.task))

    @property
    def is_ready(self) -> bool:
        """Whether it was measured to have commits, and nothing known keeps them from landing."""
        work = self.workspace
        is_blocked = self.failure and not self.failure["target_failing"]
        is_busy = self.session.get("alive", False) is not False or self.is_in_hand
        is_whole = work.get("dirty") is False and not (work["hold"] or work["operation"])
        return bool(work.get("ahead") and is_whole and not (is_blocked or is_busy))

    @property
    def state(self) -> str:
        if self.progress:
            return "being landed" if self.progress["state"] == "testing" else "waiting to land"
        if self.repair:
            return "repairing"
        if self.session:
            return str(self.session["shown_status"])
        if is_active(self.task):
            return "paused" if self.task.get("paused_until") else self.task_state
        if self.workspace.get("reason") == "missing":
            return "missing"
        if operation := self.workspace.get("operation"):
            return f"mid-{operation}"
        if self.task and self.task["status"] != "succeeded":
            return self.task_state
        if self.workspace.get("hold"):
            return "held"
        if self.failure:
            blamed = "target_failing" if self.failure["target_failing"] else self.failure["status"]
            return str(blamed).replace("_", " ")
        if self.task.get("landing") == "pr_open":
            return "in a pull request"
        if self.task.get("landing") not in (None, "landed"):
            return "not landed"
        return self.task_state if self.task else str(self.workspace["reason"] or "parked")

    @property
    def task_state(self) -> str:
        return str(self.task.get("stage") or self.task["status"]).replace("_", " ")

    @property
    def since(self) -> str | None:
        """When it entered its state."""
        times = (
            self.progress.get("since"),
            self.repair.get("started_at"),
            self.session.get("activity_since"),
            self.failure.get("at"),
            self.task.get("ended_at") or self.task.get("started_at"),
            self.workspace.get("active_at"),
        )
        return next(filter(None, times), None)

    @property
    def about(self) -> str:
        return str(self.task.get("title") or self.workspace.get("about") or "")

    @property
    def record(self) -> Record:
        known = {field: self.main[field] for field in ("name", "repo", "path", "branch")}
        shown = {"state": self.state, "since": self.since, "session_id": self.session.get("id")}
        return {"type": "work_row", "id": self.id, **known, **shown}


def of_type(records: list[Record], kind: str) -> list[Record]:
    return [record for record in records if record["type"] == kind]


def is_active(task: Record) -> bool:
    return task.get("status") in ("queued", "running")


def of(records: list[Record], *, every_task: bool = False) -> list[Row]:
    """Return the rows of sessions, then of tasks, then of other workspaces.

    Unless EVERY_TASK, an ended task has a row only while its workspace is open, or for a few days
    if it was unfinished and left none.
    """
    workspaces = {w["id"]: w for w in of_type(records, "workspace") if not w["ended_at"]}
    sessions = [session for session in of_type(records, "session") if not session["ended_at"]]
    every = of_type(records, "task")
    tasks = [task for task in every if not task["repair_of"]]
    task_of = {task["workspace_id"]: task for task in tasks if task["workspace_id"] in workspaces}
    repairs = {task["repair_of"]: task for task in every if task["repair_of"] and is_active(task)}
    progress = {r["workspace_id"]: r for r in of_type(records, "landing_progress")}
    failures = {r["workspace_id"]: r for r in of_type(records, "landing")}

    def row(key: str | None, session: Record, task: Record) -> Row:
        others = (found.get(key, {}) if key else {} for found in (repairs, progress, failures))
        return Row(session, workspaces.get(key, {}), task, *others)

    rows = [row(s["workspace_id"], s, task_of.get(s["workspace_id"], {})) for s in sessions]
    taken = {session["workspace_id"] for session in sessions} - {None}
    latest = {task["name"]: task for task in tasks}
    for task in tasks:
        is_current = task["workspace_id"] in workspaces or is_active(task)
        is_shown = (
            every_task or is_current or (latest[task["name"]] is task and _left_nothing(task))
        )
        if is_shown and task["workspace_id"] not in taken:
            rows.append(row(task["workspace_id"], {}, task))
    return rows + [row(key, {}, {}) for key in workspaces if key not in taken | task_of.keys()]


def _left_nothing(task: Record) -> bool:
    """Whether it lately ended unfinished, with no workspace by which to deal with it."""
    is_recent = task["ended_at"] >= clock.stamp(time.time() - SHOWN_FOR)
    return bool(task["status"] in UNFINISHED and not task["path"] and is_recent)
