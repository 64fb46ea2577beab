"""Putting the unfinished tasks of a plan back in the queue."""

import json
import time

from pcc_common.errors import Refused
from pcc_common.state import store, workspaces
from pcc_common.state.store import Store
from pcc_task.planning import submission
from pcc_task.running import dependencies
from pcc_task.state import spec as specs
from pcc_task.state import tasks
from pcc_task.state.tasks import LANDING, QUEUED, RUNNING, SKIPPED, SUCCEEDED, Task

_REOPENED = {
    **dict.fromkeys(("ended_at", "stop", "reason")),
    **dict.fromkeys(("reported", "notified"), False),
}
_REQUEST = ("repo", "batch", "title", "agent", "budget", "git_user", "git_email", "after", "land")


def retry(db: Store, task: Task, *, named: bool, force: bool) -> Task | None:
    """Queue a task again, or its landing. Returns None if there is nothing to do for it.

    Unless it was NAMED, one that failed with some work is left for a person to look at.
    With FORCE it no longer waits for tasks that have ended.
    """
    workspace = workspaces.by_id(db, task.workspace) if task.path and task.workspace else None
    if not task.is_settled or task.repair_of or dependencies.has_landed(workspace):
        return None
    if task.status == SUCCEEDED and not (task.land and workspace and workspace.is_open):
        return None
    if task.status != SUCCEEDED and task.path and not named:
        return None
    if not (spec := specs.kept(task)):
        raise Refused(f"the prompt of {task.name} is no longer stored. Run it again.")
    if task.status == SUCCEEDED:
        return tasks.update(db, task, status=RUNNING, stage=LANDING, **_REOPENED)
    if force:
        active = {t.id for t in tasks.select(db, f"repo = ? AND {tasks.ACTIVE}", task.repo)}
        after = {key: name for key, name in task.waits_for.items() if key in active}
        task = tasks.update(db, task, after=json.dumps(after))
    if task.status == SKIPPED and not (task.workspace or task.box):
        return tasks.update(db, task, status=QUEUED, outcome=None, files=None, **_REOPENED)
    again = _successor(db, task)
    spec.store(again)
    db.insert("tasks", again._asdict())
    db.update("tasks", task.id, {"has_prompt": False})
    db.execute(
        "UPDATE tasks SET after = replace(after, ?, ?) WHERE repo = ?",
        [task.id, again.id, task.repo],
    )
    return again


def _successor(db: Store, task: Task) -> Task:
    """Return a new row for the same request. The old one stays, for its log and its cost."""
    taken = {workspace.name for workspace in workspaces.open_in(db, task.repo)}
    return Task(
        id=store.new_id("task"),
        name=submission.free_name(task.name, taken) if task.name in taken else task.name,
        status=QUEUED,
        created_at=time.time(),
        rate=task.rate,
        has_prompt=True,
        **{field: getattr(task, field) for field in _REQUEST},
    )


def with_dependents(db: Store, chosen: list[Task]) -> list[Task]:
    """Return CHOSEN, and every skipped task that waits for one of them, directly or not."""
    found = {task.id: task for task in chosen}
    skipped = tasks.select(db, "status = ? AND has_prompt", SKIPPED)
    while more := [t for t in skipped if t.id not in found and found.keys() & t.waits_for.keys()]:
        found |= {task.id: task for task in more}
    return list(found.values())
