"""Starting the process that takes a batch of tasks through their stages.

It has no terminal, so closing one does not stop it. There is at most one for a batch, and whoever
waits for a task starts another if it has died.
"""

import os
import subprocess
from contextlib import suppress

from pcc_common import places
from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_common.system import locks, log
from pcc_common.tools import Sibling
from pcc_task.box import credentials
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import ACTIVE, RUNNING, Task

LOCK = "task-runner"


def is_running(batch: str) -> bool:
    with suppress(locks.Busy), locks.hold(LOCK, batch, timeout=0):
        return False
    return True


def launch(batch: str) -> subprocess.Popen[bytes]:
    """It inherits this environment, which is the only place where the secrets are."""
    nothing = subprocess.DEVNULL
    return subprocess.Popen(
        Sibling("task", used_by=__name__).argv("runner", batch),
        cwd="/",
        env=os.environ | {"PCC_HOME": places.home()},
        stdin=nothing,
        stdout=nothing,
        stderr=None if log.debugging() else nothing,
        start_new_session=True,
    )


def lacks(task: Task) -> PccError | None:
    """What this environment is missing to start the task's agent."""
    if not task.needs_secrets:
        return None
    try:
        credentials.gather(Spec.of(task))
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
