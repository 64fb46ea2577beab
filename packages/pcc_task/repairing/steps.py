"""What the runner calls for a task that is a repair. Each may be called again after a crash."""

from pcc_common.errors import PccError, Refused
from pcc_common.output import Record
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_task.box.job import Job
from pcc_task.repairing import concluding, queueing, repairs, setting_up
from pcc_task.repairing.in_workspace import work as work_in_workspace
from pcc_task.repairing.landings import is_repairable
from pcc_task.state.tasks import FAILED, Task

__all__ = ["after", "before", "is_repairable", "may_retry", "start", "work_in_workspace"]


def start(db: Store, task: Task, landing: Record, batch: str) -> Task:
    """Queue one repair of a task's work in BATCH, and return its row."""
    if not (workspace := workspaces.by_id(db, task.workspace or "")):
        raise PccError("its workspace is gone. Run the task again.")
    return queueing.submit(db, workspace, landing, queueing.Wishes(), batch=batch)


def before(job: Job) -> None:
    """Get the workspace's files ready for the agent. With no need for one, set the outcome."""
    try:
        if not job.task.outcome:
            setting_up.combine_with_target(job)
    except Refused as refusal:
        job.save(outcome=FAILED, reason=str(refusal))


def after(job: Job) -> None:
    """Judge what the agent left, and put the workspace on its branch again."""
    job.task = concluding.conclude(job.db, job.task)
    repair = repairs.of_task(job.db, job.task.id)
    if command := repairs.diff_command(repair):
        job.log.say(f"`{command}` shows what the agent changed.")
    if repair.status == repairs.HELD:
        accept = f"`pcc land --accept {repair.name}` lands it, and " if repair.new_tip else ""
        job.log.warn(f"It is held. {accept}`{repairs.restore_command(repair.name)}` takes it back.")


def may_retry(db: Store, row: Task) -> bool:
    """Return whether a failed repair got anywhere, so that another is worth its cost."""
    repair = repairs.of_task(db, row.id)
    is_stopped = row.status != FAILED or row.fault is not None
    return repair.status == repairs.FAILED and repair.result is not None and not is_stopped
