"""Which tasks a command line means."""

from collections.abc import Sequence

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_task.state import tasks
from pcc_task.state.tasks import Task


def chosen(caller: Caller, words: Sequence[str], everything: bool, condition: str) -> list[Task]:
    """Return the named tasks, or with EVERYTHING those of this repository that meet CONDITION."""
    if bool(words) == everything:
        raise UsageError("name one or more tasks, or give --all. See `pcc task list`.")
    if everything:
        db = caller.db.require(tasks.SCHEMA)
        matching = tasks.select(db, f"repo = ? AND {condition}", caller.repo.key)
        # A repair that --land started is followed, and stopped, through the task that it is for.
        landing = {(task.batch, task.workspace) for task in matching if task.is_landing}
        return [task for task in matching if (task.batch, task.repair_of) not in landing]
    items = inputs.expand(words, "id", types=("task",))
    found = (tasks.require(caller.at(item.repo), item.value) for item in items)
    return list({task.id: task for task in found}.values())
