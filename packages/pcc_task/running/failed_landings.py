"""What follows a landing that failed under --land: a repair, another landing, or the task's end."""

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.vcs import git
from pcc_task.box.job import Job
from pcc_task.repairing import steps
from pcc_task.running import dependencies, ending, landing
from pcc_task.state import tasks
from pcc_task.state.tasks import KILLED, LANDED, LANDING, REPAIRING, SUCCEEDED, Task

_PASSING = ("target_busy", "no_verdict", "claimed")
"""The codes of landings that were blocked through no fault of the work."""


class FailedLandings:
    def __init__(self, db: Store) -> None:
        self._db = db
        self._paths: dict[tuple[str, int], set[str]] = {}

    def advance(self, task: Task, everyone: list[Task]) -> bool:
        """Take the next step for a task whose landing failed. Returns False if it has to wait."""
        failed_at = task.landing_at or 0
        tried = [t for t in everyone if t.repair_of == task.workspace]
        repair = next((t for t in reversed(tried) if t.created_at >= failed_at), None)
        if repair and repair.ended_at is None:
            if task.stop:
                tasks.ask_to_stop(self._db, KILLED, task.reason or "", "id = ?", repair.id)
            return False
        job, record = Job(self._db, task), landing.last(task)
        if task.stop:
            return self.end(task)
        if repair and repair.status == SUCCEEDED:
            job.save(stage=LANDING)
            return True
        if record.get("target_failing") or record.get("code") in _PASSING:
            if moved := _last_landing(everyone) > failed_at:
                job.save(stage=LANDING)
            return moved
        has_tries = len(tried) < job.spec.repairs and steps.is_repairable(record)
        if not has_tries or (repair and not steps.may_retry(self._db, repair)):
            why = repair and f"its repair did not help: {repair.fault or repair.reason}"
            return self.end(task, why)
        if _is_target_red(everyone) or self._is_blocked_by_another_repair(task, everyone):
            return False
        return self._start_repair(job, record, len(tried) + 1)

    def end(self, task: Task, reason: str | None = None) -> bool:
        """End a task that is waiting to land. It may have landed all the same, by another hand."""
        job = Job(self._db, task)
        if dependencies.has_landed(job.find_workspace()):
            job.save(landing=LANDED, landing_reason=None)
        elif reason:
            job.save(reason=reason)
        ending.finish(job)
        return True

    def _start_repair(self, job: Job, record: Record, number: int) -> bool:
        try:
            with self._db.transaction():
                row = steps.start(self._db, job.task, record, job.task.batch)
                self._db.update("tasks", row.id, {"reported": True})
        except PccError as error:
            return self.end(job.task, f"it cannot be repaired: {error}")
        job.log.warn(f"Repair {number} of {job.spec.repairs}. See `pcc task logs {row.id}`.")
        return True

    def _is_blocked_by_another_repair(self, task: Task, everyone: list[Task]) -> bool:
        """Return whether work that shares a file is being repaired, or is landing after a repair.

        Two such repairs would each be made on a target that lacks the other.
        """
        rows = tasks.select(self._db, "batch = ? AND repair_of IS NOT NULL", task.batch)
        for other in everyone:
            if not other.is_landing or other.id == task.id:
                continue
            since = other.landing_at or 0
            own = [row for row in rows if row.repair_of == other.workspace]
            is_under_way = any(
                row.created_at >= since and (row.ended_at is None or row.status == SUCCEEDED)
                for row in own
            )
            if is_under_way and self._changed_paths(other) & self._changed_paths(task):
                return True
        return False

    def _changed_paths(self, task: Task) -> set[str]:
        key = (task.id, task.repairs)
        if key not in self._paths:
            found = set(landing.last(task).get("conflicts") or ())
            workspace = workspaces.by_id(self._db, task.workspace or "")
            if workspace and (tip := git.commit(task.repo, f"refs/heads/{workspace.branch}")):
                found |= git.changed(task.repo, workspace.base, tip).keys()
            self._paths[key] = found
        return self._paths[key]


def _last_landing(everyone: list[Task]) -> float:
    return max((t.landing_at or 0 for t in everyone if t.landing == LANDED), default=0)


def _is_target_red(everyone: list[Task]) -> bool:
    since = _last_landing(everyone)
    recent = (t for t in everyone if t.stage == REPAIRING and (t.landing_at or 0) > since)
    return any(landing.last(task).get("target_failing") for task in recent)
