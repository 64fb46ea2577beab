"""Seeing one workspace through `pcc-task repair`: its tries, and its landings between them."""

import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.errors import Refused, UsageError
from pcc_common.output import Record
from pcc_common.settings.shared import TEST
from pcc_common.state import event_kinds, events, sessions, store, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log, processes
from pcc_task import agents
from pcc_task.box import credentials
from pcc_task.progress.watching import Runners
from pcc_task.repair_requests import failures, inbox, restoring
from pcc_task.repairing import landings, queueing, setting_up, steps, turns
from pcc_task.repairing.queueing import Wishes
from pcc_task.running import runner
from pcc_task.state import task_log, tasks
from pcc_task.state.tasks import Task

_TICK = 0.1
_LANDER_PATIENCE = 5.0
"""How long the `land` that reads our records may take to begin on one."""


class Options(NamedTuple):
    wishes: Wishes
    land: bool
    test: str | None
    tries: int


class Dispatch:
    """The repair of one workspace. It is used in one thread, with a Caller of its own."""

    def __init__(
        self, caller: Caller, workspace: Workspace, options: Options, stopping: threading.Event
    ) -> None:
        self._caller, self._options, self._stopping = caller, options, stopping
        self._db = caller.db.require(tasks.SCHEMA)
        self._workspace = workspace
        self._last: Task | None = None
        self._last_event = 0

    def results(self) -> Iterator[Record | int]:
        """Yield its `task` record and exit status."""
        try:
            task, is_done = self._repair()
        except Refused as refusal:
            task, is_done = self._skipped(str(refusal)), False
        self._last_event = events.last_id(self._db)
        yield tasks.record(task)
        if task.fault:
            yield task.fault_status or errors.FAILED
        yield errors.YES if is_done else errors.NO

    def end_turn(self, *, is_piped: bool) -> None:
        """Let the repairs that share a file go on, once whoever reads our records has landed it."""
        if not self._last:
            return
        if is_piped and not self._options.land and self._last.status == tasks.SUCCEEDED:
            self._wait_for_lander()
        turns.release(self._db, self._last.id)

    def _repair(self) -> tuple[Task, bool]:
        db, workspace, options = self._db, self._workspace, self._options
        if running := restoring.close_if_abandoned(db, workspace):
            landing = running.failed_landing
        else:
            present = sessions.live_in(db, workspace.repo, workspace.path)
            landing = self._repairable(is_live=bool(present))
            if present:
                return self._skipped(inbox.tell(self._caller, workspace, present[0], landing)), True
            self._check(landing)
        for _ in range(options.tries):
            task = self._try(landing)
            if task.status == tasks.SUCCEEDED and options.land and not self._stopping.is_set():
                task, landing = self._land(task, landing)
                if not landings.is_repairable(landing):
                    return task, landing["status"] in landings.ARRIVED
            elif not steps.may_retry(db, task):
                return task, task.status == tasks.SUCCEEDED and not options.land
        return task, False

    def _repairable(self, *, is_live: bool) -> Record:
        """Return the failed landing. A live agent may have gone on editing since."""
        root, workspace = self._caller.repo.root, self._workspace
        setting_up.require_checkout(workspace)
        find = failures.latest if is_live else failures.standing
        if not (landing := next(iter(find(self._caller, workspace)), None)):
            raise Refused(
                "no landing of it has failed since it last changed. "
                f"Run `pcc land {workspace.name}` first."
            )
        if why := landings.why_target_is_red(root, landing["target"]):
            raise Refused(why)
        if landing.get("target_failing"):
            raise Refused(f"{landing['target']} itself was failing then. Land it again first.")
        if not landings.is_repairable(landing):
            raise Refused(f"its landing is not for an agent to mend: {landing.get('reason')}")
        return landing | {"name": workspace.name, "test": self._options.test or landing.get("test")}

    def _check(self, landing: Record) -> None:
        """Refuse at once what the runner would refuse later."""
        setting_up.require_fit(self._db, self._workspace, landing.get("tip"))
        if self._options.land and not (landing.get("test") or self._caller.config.get(TEST)):
            problem = "there is no test command to land it with. Pass --test CMD."
            raise UsageError(problem, code="no_test")
        spec = queueing.request(self._db, self._workspace, self._options.wishes)
        if not spec.in_workspace:
            credentials.gather(spec)

    def _try(self, landing: Record) -> Task:
        db, name = self._db, self._workspace.name
        wishes, lander = self._options.wishes, processes.myself()
        task = queueing.submit(db, self._workspace, landing, wishes, lander=lander)
        if self._last:
            turns.release(db, self._last.id)
        self._last = task
        runner.reopen(db, task)
        runners, lines = Runners(), task_log.Reader(task)
        while True:
            task = tasks.by_id(db, task.id)
            for entry in lines.new():
                if entry.source == task_log.PCC:
                    log.line(f"{name}: {entry.text}")
            if task.ended_at:
                break
            if self._stopping.is_set():
                tasks.ask_to_stop(db, tasks.KILLED, "it was interrupted", "id = ?", task.id)
            runners.ensure(task)
            time.sleep(_TICK)
        restoring.close_if_abandoned(db, self._workspace)
        self._last = tasks.update(db, task, reported=True)
        return self._last

    def _land(self, task: Task, failed: Record) -> tuple[Task, Record]:
        """Land the result. What was made in a box is tested in one."""
        made_by = tasks.of_workspace(self._db, self._workspace.id)
        box = task.provider or (made_by and made_by.provider)
        landing = landings.land(self._caller.repo.root, self._workspace.id, failed, box=box)
        outcome = {"landing": landing["status"], "landing_reason": landing["reason"]}
        if made_by:
            tasks.update(self._db, made_by, **outcome)
        return tasks.update(self._db, task, **outcome), landing

    def _skipped(self, reason: str) -> Task:
        """Return a row that is not stored. It has no branch, so `land -` passes over it."""
        workspace, now = self._workspace, time.time()
        return Task(
            id=store.new_id("task"),
            repo=workspace.repo,
            name=workspace.name,
            batch=store.new_id("batch"),
            title=f"Repair {workspace.name}",
            agent=agents.NONE,
            status=tasks.SKIPPED,
            reason=log.printable(reason),
            created_at=now,
            ended_at=now,
            workspace=workspace.id,
            repair_of=workspace.id,
        )

    def _wait_for_lander(self) -> None:
        db, workspace = self._db, self._workspace
        verdicts = (event_kinds.LANDED, event_kinds.PR_OPEN, event_kinds.LANDING_FAILED)
        deadline = time.monotonic() + _LANDER_PATIENCE
        while not self._stopping.wait(_TICK):
            found = events.between(db, self._last_event, events.last_id(db), *verdicts)
            now = workspaces.by_id(db, workspace.id)
            if not (now and now.is_open) or any(e.data["name"] == workspace.name for e in found):
                return
            if time.monotonic() > deadline:
                queue = landings.now(self._caller.repo.root)
                if not any(record["type"] == "landing_progress" for record in queue):
                    return
                deadline = time.monotonic() + _LANDER_PATIENCE
