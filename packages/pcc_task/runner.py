"""The process that takes a batch of tasks through their stages.

It has no terminal, so closing one does not stop it. There is at most one for a batch, and whoever
waits for a task starts another if it has died.
"""

import os
import subprocess
import threading
import time
from contextlib import suppress

from pcc_common import errors, locks, log, places, store
from pcc_common.errors import PccError
from pcc_common.store import Store
from pcc_common.tools import Sibling
from pcc_task import tasks
from pcc_task.tasks import ACTIVE, FAILED, KILLED, OVER_BUDGET, QUEUED, RUNNING, Task

_LOCK = "task-runner"
_TICK = 0.25


def is_running(batch: str) -> bool:
    with suppress(locks.Busy), locks.hold(_LOCK, batch, timeout=0):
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
    from pcc_task import access, job

    if task.stop or task.stage not in (None, tasks.PREPARING, tasks.UPLOADING):
        return None
    try:
        access.gather(job.spec_of(task))
    except PccError as error:
        return error if error.code == "credential" else None
    return None


def serve(db: Store, batch: str) -> None:
    with suppress(locks.Busy), locks.hold(_LOCK, batch, timeout=1):
        _Runner(db, batch).serve()


class _Runner:
    def __init__(self, db: Store, batch: str) -> None:
        self._db = db
        self._batch = batch
        self._busy: set[str] = set()
        self._changed = threading.Event()
        self._able: bool | None = None

    def serve(self) -> None:
        while True:
            self._changed.clear()
            # Copied first: a task whose thread ends after this must not look abandoned below.
            busy = set(self._busy)
            everyone = tasks.select(self._db, "batch = ?", self._batch)
            waiting = [task for task in everyone if task.ended_at is None and task.id not in busy]
            if not self._advance(waiting, everyone) and not busy:
                return
            self._changed.wait(_TICK)

    def _advance(self, waiting: list[Task], everyone: list[Task]) -> bool:
        """Start whatever can be started. Returns whether anything was."""
        running = sum(task.status == RUNNING for task in everyone)
        started, did = [], False
        for task in sorted(waiting, key=lambda task: task.status == QUEUED):
            try:
                if not self._can_start(task):
                    continue
                if task.status == RUNNING:
                    started.append((task, True))
                elif task.stop or running < self._slots(task):
                    did = True
                    if self._admit(task):
                        running += 1
                        started.append((task, False))
            except Exception as error:
                _give_up(self._db, task, error)
        # Only now, or the first could end and free its money before the last had asked for any.
        for task, resumed in started:
            self._busy.add(task.id)
            threading.Thread(target=self._run, args=(task.id, resumed)).start()
        return did or bool(started)

    def _can_start(self, task: Task) -> bool:
        if task.stop or task.stage not in (None, tasks.PREPARING, tasks.UPLOADING):
            return True
        if self._able is None:
            self._able = lacks(task) is None
        return self._able

    def _slots(self, task: Task) -> int:
        from pcc_task.job import spec_of

        return spec_of(task).max_concurrent

    def _admit(self, task: Task) -> bool:
        from pcc_task import money, stages
        from pcc_task.job import Job

        job = Job(self._db, task)
        if job.must_stop():
            job.save(outcome=job.task.stop)
        elif refusal := money.admit(self._db, task, job.spec.timeout, money.limits(job.config)):
            job.save(outcome=OVER_BUDGET, reason=f"it was not started: {refusal}")
        else:
            return True
        stages.finish(job)
        return False

    def _run(self, task_id: str, resumed: bool) -> None:
        from pcc_task import stages
        from pcc_task.job import Job

        db = store.connect()
        task = tasks.by_id(db, task_id)
        try:
            job = Job(db, task)
            stages.run(job, resumed=resumed)
            if job.spec.fail_fast and job.task.status != tasks.SUCCEEDED:
                reason = f"{job.task.name} did not succeed, and --fail-fast was given"
                tasks.ask_to_stop(db, KILLED, reason, "batch = ?", self._batch)
        except Exception as error:
            _give_up(db, task, error)
        finally:
            db.close()
            self._busy.discard(task_id)
            self._changed.set()


def _give_up(db: Store, task: Task, error: Exception) -> None:
    """Its stage stays, so that `wait` can try again, unless it has been abandoned."""
    log.fault("pcc-task", error)
    known = errors.explain(error)
    ended = {"status": FAILED, "ended_at": time.time(), "fault_status": known.status}
    if os.path.exists(task.file(tasks.ABANDON)):
        if task.box:
            Sibling("sandbox", used_by=__name__).ask("kill", task.box)
        ended |= {"status": KILLED, "stage": None}
    db.update("tasks", task.id, ended | {"fault": str(known)})


def reopen(db: Store, task: Task) -> None:
    """Have a task whose box was kept try again."""
    db.execute(
        "UPDATE tasks SET status = ?, ended_at = NULL, fault = NULL, fault_status = NULL,"
        f" reported = 0 WHERE id = ? AND stage IS NOT NULL AND NOT {ACTIVE}",
        [RUNNING, task.id],
    )
