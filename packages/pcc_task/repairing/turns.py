"""Repairs that share a file go one at a time: side by side, each would undo the other."""

import json
import time
from collections.abc import Collection

from pcc_common.state.store import Store
from pcc_common.system import log, processes
from pcc_task.box.job import Job
from pcc_task.repairing import repairs
from pcc_task.repairing.repairs import Repair
from pcc_task.state import runner_lock, tasks

_PAUSE = 0.25


def wait(job: Job, repair: Repair, paths: Collection[str]) -> Repair | None:
    """Wait until no other repair has any of PATHS, and take them. None if it is stopped first."""
    while not job.must_stop():
        with job.db.transaction():
            if not (ahead := _ahead(job.db, repair, set(paths))):
                return repairs.update(job.db, repair, paths=json.dumps(list(paths)))
        other, shared = ahead
        job.log.say(f"Waiting for the repair of {other.name}, which also has {log.listed(shared)}.")
        time.sleep(_PAUSE)
    return None


def release(db: Store, task_id: str) -> None:
    """End the turn that a repair kept while its result was being landed."""
    repairs.update(db, repairs.of_task(db, task_id), lander=None)


def _ahead(db: Store, repair: Repair, paths: set[str]) -> tuple[Repair, list[str]] | None:
    condition = (
        "repo = ? AND workspace != ? AND paths IS NOT NULL"
        " AND (ended_at IS NULL OR (status = ? AND lander IS NOT NULL))"
    )
    for other in repairs.select(db, condition, repair.repo, repair.workspace, repairs.REPAIRED):
        if (shared := paths.intersection(json.loads(other.paths or "[]"))) and _is_alive(db, other):
            return other, sorted(shared)
    return None


def _is_alive(db: Store, repair: Repair) -> bool:
    """Nobody waits for a repair whose process was killed."""
    if repair.lander and processes.is_alive(repair.lander):
        return True
    task = tasks.by_id(db, repair.task or "")
    return task.ended_at is None and runner_lock.is_running(task.batch)
