"""Inside a runner: a thread for each task that is under way, and a queue for the rest."""

import os
import threading
import time
from contextlib import closing, suppress

from pcc_common import errors
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import locks, log
from pcc_task.box.job import Job
from pcc_task.children import SANDBOX
from pcc_task.running import ending, runner, stages
from pcc_task.state import budgets, tasks
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import FAILED, KILLED, OVER_BUDGET, QUEUED, RUNNING, SUCCEEDED, Task

_TICK = 0.25
_AFTER_A_FAULT = 5


def serve(db: Store, batch: str) -> None:
    with suppress(locks.Busy), locks.hold(runner.LOCK, batch, timeout=1):
        _Batch(db, batch).serve()


class _Batch:
    def __init__(self, db: Store, batch: str) -> None:
        self._db = db
        self._batch = batch
        self._busy: set[str] = set()
        self._changed = threading.Event()
        self._spec: Spec | None = None
        self._has_secrets: bool | None = None

    def serve(self) -> None:
        while True:
            self._changed.clear()
            # Copied first: a task whose thread ends after this must not look abandoned below.
            busy = set(self._busy)
            everyone = tasks.select(self._db, "batch = ?", self._batch)
            waiting = [task for task in everyone if task.ended_at is None and task.id not in busy]
            # What a replaced store says is stale. Whoever waits starts a runner on the new one.
            if (self._db.is_replaced or not self._advance(waiting, everyone)) and not busy:
                return
            self._changed.wait(_TICK)

    def _advance(self, waiting: list[Task], everyone: list[Task]) -> bool:
        """Start or end whatever can be. Returns whether anything was."""
        running = sum(task.status == RUNNING for task in everyone)
        started, did = [], False
        self._fail_fast(everyone)
        for task in sorted(waiting, key=lambda task: task.status == QUEUED):
            try:
                if not self._spec:
                    self._spec = Spec.of(task)
                    self._fail_fast(everyone)
                if not self._can_start(task):
                    continue
                if task.status == RUNNING:
                    started.append((task, True))
                elif task.stop or running < self._spec.max_concurrent:
                    did = True
                    if self._admit(task):
                        running += 1
                        started.append((task, False))
            except Exception as error:
                _give_up(self._db, task, error)
        # Only now, or the first could end and free its money before the last had asked for any.
        for task, resumed in started:
            self._busy.add(task.id)
            threading.Thread(target=self._run, args=(task, resumed)).start()
        return did or bool(started)

    def _fail_fast(self, everyone: list[Task]) -> None:
        lost = (t for t in everyone if t.outcome not in (None, SUCCEEDED) or t.status == FAILED)
        if self._spec and self._spec.fail_fast and (first := next(lost, None)):
            reason = f"{first.name} did not succeed, and --fail-fast was given"
            tasks.ask_to_stop(self._db, KILLED, reason, "batch = ?", self._batch)

    def _can_start(self, task: Task) -> bool:
        """One that lacks a secret here is left as it is, for a `wait` that has it."""
        if task.needs_secrets and self._has_secrets is None:
            self._has_secrets = runner.lacks(task) is None
        return self._has_secrets or not task.needs_secrets

    def _admit(self, task: Task) -> bool:
        job = Job(self._db, task)
        if job.must_stop():
            job.save(outcome=job.task.stop)
        elif refusal := budgets.admit(self._db, task, job.spec.timeout, budgets.limits(job.config)):
            job.save(outcome=OVER_BUDGET, reason=f"it was not started: {refusal}")
        else:
            return True
        ending.finish(job)
        return False

    def _run(self, task: Task, resumed: bool) -> None:
        try:
            with closing(store.connect()) as db:
                try:
                    stages.run(Job(db, tasks.by_id(db, task.id)), resumed=resumed)
                except Exception as error:
                    _give_up(db, tasks.by_id(db, task.id), error)
        except Exception as error:
            log.fault("pcc-task", error)
            time.sleep(_AFTER_A_FAULT)
        finally:
            self._busy.discard(task.id)
            self._changed.set()


def _give_up(db: Store, task: Task, error: Exception) -> None:
    """Its stage stays, so that `wait` can try again, unless it has been abandoned."""
    log.fault("pcc-task", error)
    known = errors.explain(error)
    ended = {"status": FAILED, "fault": str(known), "fault_status": max(known.status, errors.USAGE)}
    if os.path.exists(task.file(tasks.ABANDON)):
        if task.box:
            SANDBOX.ask("kill", task.box)
        ended |= {"status": KILLED, "stage": None, "box_until": time.time()}
    db.update("tasks", task.id, ended | {"ended_at": time.time()})
