"""Starting the process that takes a batch of tasks through their stages.

It has no terminal, so closing one does not stop it. There is at most one for a batch, and whoever
waits for a task starts another if it has died.
"""

import os

from pcc_common import places
from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_common.system import children, log
from pcc_common.tools import Sibling
from pcc_task.box import credentials
from pcc_task.state.runner_lock import LOCK as LOCK
from pcc_task.state.runner_lock import is_running as is_running
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import ACTIVE, RUNNING, Task


def launch(batch: str) -> children.Child:
    """Start a runner. It inherits this environment, which is the only place with the secrets."""
    return children.detach(
        Sibling("task", used_by=__name__).argv("runner", batch),
        env=os.environ | {"PCC_HOME": places.home()},
        stderr=None if log.debugging() else children.NOTHING,
    )


def lacks(task: Task) -> PccError | None:
    """Return what this environment is missing to start the task's agent."""
    if not task.needs_secrets:
        return None
    try:
        if not (spec := Spec.of(task)).in_workspace:
            credentials.gather(spec)
    except PccError as error:
        return error if error.code == "credential" else None
    return None


def reopen(db: Store, task: Task) -> None:
    """Have a task whose box was kept try again."""
    db.execute(
        "UPDATE tasks SET status = ?, ended_at = NULL, fault = NULL, fault_status = NULL,"
        f" reported = 0 WHERE id = ? AND stage IS NOT NULL AND NOT {ACTIVE}",
        [RUNNING, task.id],
    )
