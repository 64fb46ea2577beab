"""What has become of ended tasks' work since: anyone may land it, undo that, or fail to."""

from pcc_common.state import event_kinds, events, workspaces
from pcc_common.state.events import Event
from pcc_common.state.store import Store
from pcc_task.state import spec
from pcc_task.state.tasks import LANDED, Task


def applied(db: Store, found: list[Task]) -> list[Task]:
    """Return the tasks, all of one repository, each with the last landing of its workspace."""
    if not any(task.path and task.is_settled for task in found):
        return found
    repo = found[0].repo
    spec.forget_finished(db, repo)
    by_id = {workspace.id: workspace for workspace in workspaces.all_in(db, repo)}
    kinds = (event_kinds.LANDING_FAILED, event_kinds.PR_OPEN)
    told = sorted(event for kind in kinds for event in events.of_kind(db, repo, kind))
    attempts = {event.address: event for event in told}

    def updated(task: Task) -> Task:
        workspace = by_id.get(task.workspace or "")
        if not (workspace and task.path and task.is_settled) or task.repair_of:
            return task
        if workspace.state == workspaces.LANDED or workspace.landed_commit:
            return task if task.landing == LANDED else _with(task, LANDED, None)
        last: Event | None = attempts.get(workspace.id)
        if last and last.at > (task.ended_at or 0):
            return _with(task, last.data["status"], last.text)
        return _with(task, "undone", None) if task.landing == LANDED else task

    return list(map(updated, found))


def _with(task: Task, status: str, why: str | None) -> Task:
    # The reason of a task that succeeded is about an earlier landing.
    reason = None if task.status == "succeeded" else task.reason
    return task._replace(landing=status, landing_reason=why, reason=reason)
