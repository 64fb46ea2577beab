import shutil
import time

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.settings.shared import RETENTION
from pcc_task.repairing import repairs
from pcc_task.state import spec, tasks
from pcc_task.supervisor import control, records, registry

_COSTS_KEPT = 400 * 86400
_EXPIRED = {"expired": True, "reported": True, "summary": None, "has_prompt": False}


@verb
@click.option("--dry-run", is_flag=True, help="Only say what would be forgotten.")
@click.option("--purge", is_flag=True, help="Also those that brought ignored files home.")
def cleanup(caller: Caller, dry_run: bool, purge: bool) -> Answer:
    """Forget the logs of this repository's tasks that ended longer ago than cleanup.retention.

    What they cost is kept for 400 days. Their workspaces are not touched. Supervisors that
    ended as long ago go too, with their conversations, unless they wait for a review.

    Example: pcc-task cleanup --dry-run
    """
    db, now = caller.db.require(tasks.SCHEMA), time.time()
    condition = "repo = ? AND stage IS NULL AND NOT expired AND ended_at < ?"
    old = tasks.select(db, condition, caller.repo.key, now - caller.config.get(RETENTION))
    old = [task for task in old if purge or not task.ignored_path]
    ended = control.expired(
        registry.open_store(caller), caller.repo.key, caller.config.get(RETENTION)
    )
    forgotten = [*map(tasks.record, old), *records.supervisors(db, ended)]
    if not dry_run:
        spec.forget_finished(db, caller.repo.key)
        for supervisor in ended:
            control.forget(db, supervisor)
        for task in old:
            shutil.rmtree(task.file(""), ignore_errors=True)
            db.update("tasks", task.id, _EXPIRED)
        repairs.forget(db, caller.repo.key, now - caller.config.get(RETENTION))
        db.execute("DELETE FROM tasks WHERE expired AND ended_at < ?", [now - _COSTS_KEPT])
        db.execute("DELETE FROM task_pool_claims WHERE task NOT IN (SELECT id FROM tasks)")
    return Answer(forgotten, empty="No task is old enough to forget.")
