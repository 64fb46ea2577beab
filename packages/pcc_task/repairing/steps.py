"""What the runner calls for a task that is a repair. Each may be called again after a crash."""

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state.store import Store
from pcc_task.box.job import Job
from pcc_task.state.tasks import Task


def is_repairable(landing: Record) -> bool:
    return False


def may_retry(db: Store, row: Task) -> bool:
    return False


def start(db: Store, task: Task, landing: Record, batch: str) -> Task:
    raise PccError("this work cannot be repaired.")


def before(job: Job) -> None:
    """Get the workspace's files ready for the agent."""


def work_in_workspace(job: Job) -> None:
    raise PccError("this work cannot be repaired.")


def after(job: Job) -> None:
    """Judge what the agent left in the workspace."""
