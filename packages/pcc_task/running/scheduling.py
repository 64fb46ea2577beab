"""Inside a runner: a thread for each task that is under way, and a queue for the rest."""

import os
import threading
import time
from contextlib import closing, suppress

from pcc_common import errors
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import children, locks, log
from pcc_task.box.job import Job
from pcc_task.children import SANDBOX
from pcc_task.running import dependencies, ending, runner, stages
from pcc_task.running.failed_landings import FailedLandings
from pcc_task.running.landing import Landing
from pcc_task.state import budgets, tasks
from pcc_task.state.spec import Spec
from pcc_task.state.tasks import (
    FAILED,
    KILLED,
    LANDING,
    OVER_BUDGET,
    QUEUED,
    REPAIRING,
    RUNNING,
    SKIPPED,
    SUCCEEDED,
    Task,
)

_TICK = 0.25
_LANDING = "landing"
"""Among the ids of busy tasks while a landing is under way."""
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
        self._landing: Landing | None = None
        self._failed_landings = FailedLandings(db)
        self._other_runners: dict[str, children.Child] = {}
        self._awaits_others = False
        """Whether a task waits for one of another batch."""

    def serve(self) -> None:
        while True:
            self._changed.clear()
            # Copied first: a task whose thread ends after this must not look abandoned below.
            busy, seen = set(self._busy), self._db.change_count(tasks.SCHEMA.owner)
            everyone = tasks.select(self._db, "batch = ?", self._batch)
            waiting = [task for task in everyone if task.ended_at is None and task.id not in busy]
            # What a replaced store says is stale. Whoever waits starts a runner on the new one.
            if self._db.is_replaced:
                if not busy:
                    return None
            elif self._advance(waiting, everyone):
                continue
            elif not (busy or self._awaits_others):
                if not self._end_stuck_landings(waiting):
                    return ending.notify(self._db, everyone)
                continue
            while not self._changed.wait(_TICK) and not self._db.is_replaced:
                if self._db.change_count(tasks.SCHEMA.owner) != seen:
                    break

    def _advance(self, waiting: list[Task], everyone: list[Task]) -> bool:
        """Start or end whatever can be. Returns whether anything was."""
        running = sum(task.status == RUNNING and not task.is_landing for task in everyone)
        is_paused = any(task.paused_at and task.ended_at is None for task in everyone)
        by_id = {task.id: task for task in everyone}
        started, did = [], False
        self._awaits_others = False
        # Repairs come before new work, which may be waiting for what they mend.
        for task in sorted(waiting, key=lambda task: (task.status == QUEUED, not task.repair_of)):
            try:
                self._spec = self._spec or Spec.of(task)
                if task.stage == REPAIRING:
                    did |= self._failed_landings.advance(task, everyone)
                elif task.stage == LANDING:
                    did |= bool(task.stop) and self._failed_landings.end(task)
                elif not self._can_start(task):
                    continue
                elif task.status == RUNNING:
                    started.append((task, True))
                elif self._fail_fast(everyone) or task.stop or self._has_turn(task, by_id):
                    has_room = running < self._spec.max_concurrent and not is_paused
                    if (task := tasks.by_id(self._db, task.id)).stop or has_room:
                        did = True
                        if self._admit(task):
                            running += 1
                            started.append((task, False))
            except Exception as error:
                did = True
                _give_up(self._db, task, error)
        self._fail_fast(everyone)
        # Only now, or the first could end and free its money before the last had asked for any.
        for task, resumed in started:
            self._busy.add(task.id)
            threading.Thread(target=self._run, args=(task, resumed)).start()
        return did or bool(started) or self._land(waiting, by_id)

    def _has_turn(self, task: Task, by_id: dict[str, Task]) -> bool:
        """Return whether the task has nothing left to wait for. Skip it if it cannot start."""
        readiness = dependencies.readiness(self._db, task, by_id)
        if readiness.obstacle:
            tasks.ask_to_stop(self._db, SKIPPED, readiness.obstacle, "id = ?", task.id)
        for batch in {other.batch for other in readiness.waiting_for} - {self._batch}:
            self._awaits_others = True
            if batch not in self._other_runners and not runner.is_running(batch):
                self._other_runners[batch] = runner.launch(batch)
        return not readiness.waiting_for

    def _land(self, waiting: list[Task], by_id: dict[str, Task]) -> bool:
        """Start a landing of the results that wait for one, unless one is under way."""
        if self._landing and _LANDING in self._busy:
            if any(by_id[task.id].stop for task in list(self._landing.members.values())):
                self._landing.cancel()
            return False
        if results := [task for task in waiting if task.stage == LANDING]:
            self._landing = Landing(results, self._release)
            self._busy |= {task.id for task in self._landing.members.values()} | {_LANDING}
            threading.Thread(target=self._run_landing, args=(self._landing,)).start()
        return bool(results)

    def _end_stuck_landings(self, waiting: list[Task]) -> bool:
        """End the tasks that wait for the target to change, now that nothing here can change it."""
        if any(task.repair_of for task in waiting):  # It lacks a secret, and waits for `wait`.
            return False
        stuck = [task for task in waiting if task.stage == REPAIRING]
        for task in stuck:
            self._failed_landings.end(task)
        return bool(stuck)

    def _fail_fast(self, everyone: list[Task]) -> bool:
        """Apply --fail-fast. Returns whether it has stopped the batch."""
        if not (self._spec and self._spec.fail_fast):
            return False
        if first := next(filter(_is_lost, everyone), None):
            reason = f"{first.name} did not succeed, and --fail-fast was given"
            tasks.ask_to_stop(self._db, KILLED, reason, "batch = ?", self._batch)
        return first is not None

    def _can_start(self, task: Task) -> bool:
        """Return whether its secrets are here. If not, it is left for a `wait` that has them."""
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
            self._release(task.id)

    def _run_landing(self, landing: Landing) -> None:
        try:
            landing.run()
        except Exception as error:
            log.fault("pcc-task", error)
            time.sleep(_AFTER_A_FAULT)
        finally:
            for task in landing.members.values():
                self._release(task.id)
            self._release(_LANDING)

    def _release(self, task_id: str) -> None:
        self._busy.discard(task_id)
        self._changed.set()


def _is_lost(task: Task) -> bool:
    has_failed = task.outcome not in (None, SUCCEEDED) or task.status == FAILED
    return not task.repair_of and (has_failed or (task.is_settled and not task.went_well))


def _give_up(db: Store, task: Task, error: Exception) -> None:
    """End a task after a fault. Its stage stays, so that `wait` can try again."""
    log.fault("pcc-task", error)
    known = errors.explain(error)
    ended = {"status": FAILED, "fault": str(known), "fault_status": max(known.status, errors.USAGE)}
    if os.path.exists(task.file(tasks.ABANDON)):
        if task.box and not task.is_landing:
            SANDBOX.ask("kill", task.box)
        ended |= {"status": KILLED, "stage": None, "box_until": time.time()}
    db.update("tasks", task.id, ended | {"ended_at": time.time()})
