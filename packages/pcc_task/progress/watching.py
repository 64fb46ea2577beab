"""Following tasks to their end. The work is the runner's, so this can be cut off at any time."""

import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from pcc_common import errors, output
from pcc_common.cli import Answer
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import children, clock, log, wording
from pcc_task.progress.display import Display
from pcc_task.running import runner
from pcc_task.state import summaries, tasks
from pcc_task.state.budgets import usd
from pcc_task.state.tasks import SUCCEEDED, Task

_LAUNCHES = 4
_INTERRUPTED = 130


class Runners:
    """Keeps a runner alive for every batch that has a task which someone is waiting for."""

    def __init__(self) -> None:
        self._ours: dict[str, children.Child] = {}
        self._launches: Counter[str] = Counter()

    def ensure(self, task: Task) -> None:
        ours = self._ours.get(task.batch)
        if (ours and ours.poll() is None) or runner.is_running(task.batch):
            return
        if self._launches[task.batch] >= _LAUNCHES:
            raise PccError(
                f"the runner of {task.name} keeps ending early. "
                f"Run `PCC_DEBUG=1 pcc-task wait {task.name}` to see why."
            )
        if ours and (lack := _lack_in(task.batch)):
            raise lack
        self._launches[task.batch] += 1
        self._ours[task.batch] = runner.launch(task.batch)


def _lack_in(batch: str) -> PccError | None:
    with closing(store.connect()) as db:
        active = tasks.select(db.require(tasks.SCHEMA), f"batch = ? AND {tasks.ACTIVE}", batch)
    return next(filter(None, map(runner.lacks, active)), None)


def follow(
    db: Store, chosen: list[Task], *, runners: Runners | None = None, judge: bool = True
) -> Answer:
    """Give a record as each task ends. With JUDGE, one that did not succeed or land is a no.

    RUNNERS are given by whoever has just started the tasks, and for them Ctrl-C means stop.
    """
    records = _follow(db, chosen, runners or Runners(), runners is not None, judge)
    return Answer(records, view=describe, empty="No task is under way.")


def _follow(
    db: Store, chosen: list[Task], runners: Runners, stop_on_interrupt: bool, judge: bool
) -> Iterator[Record | PccError | int]:
    display = Display(chosen)
    latest = {task.id: task for task in chosen}
    pending, start = list(latest), time.monotonic()
    with _interrupts() as interrupts, display:
        heard, seen, changed_at = 0, -1, start
        while pending:
            if interrupts() > heard:
                heard = interrupts()
                if heard > 1 or not stop_on_interrupt:
                    display.tell("The work goes on. `pcc task wait --all` follows it again.")
                    yield _INTERRUPTED
                    return
                display.tell("Stopping, and bringing the work so far home.")
                interrupt(db, chosen[0].batch)
            if db.is_replaced:
                db, seen = _store_that_has(pending), -1
            if (count := db.change_count(tasks.SCHEMA.owner)) != seen:
                seen, changed_at = count, time.monotonic()
                latest |= {task_id: tasks.by_id(db, task_id) for task_id in pending}
            for task in [latest[task_id] for task_id in pending]:
                if task.status != tasks.QUEUED:
                    display.update(task)
                if task.ended_at is None:
                    continue
                pending.remove(task.id)
                display.clear()
                yield tasks.record(task)
                db.update("tasks", task.id, {"reported": True})
                if task.fault:
                    yield _error(task)
                elif judge and not task.went_well:
                    yield errors.NO
            for task in {latest[i].batch: latest[i] for i in reversed(pending)}.values():
                runners.ensure(task)
            if pending:
                display.draw()
                is_brief = time.monotonic() - start < 5 and len(latest) == 1
                time.sleep(0.02 if is_brief else 0.15 if time.monotonic() < changed_at + 5 else 0.4)
    _sum_up(db, list(latest.values()))


def _sum_up(db: Store, ended: list[Task]) -> None:
    if len(ended) > 1:
        mended = {(task.batch, task.workspace) for task in ended if task.land}
        repairs = tasks.select(db, "repair_of IS NOT NULL") if mended else []
        log.say(
            summaries.of_batch(ended + [r for r in repairs if (r.batch, r.repair_of) in mended])
        )
    if any(task.status == tasks.SKIPPED for task in ended):
        log.say("Once the cause is mended, `pcc task retry --all` goes on with what was skipped.")


def _store_that_has(task_ids: list[str]) -> Store:
    """Return the store that has taken the place of a damaged or deleted one."""
    db = store.connect().require(tasks.SCHEMA)
    if all(tasks.select(db, "id = ?", task_id) for task_id in task_ids):
        return db
    raise PccError(
        "the store was lost, and with it the record of these tasks. Their boxes live on: "
        "`pcc doctor` says where the files of local ones are.",
        code="store",
    )


def interrupt(db: Store, batch: str) -> None:
    tasks.ask_to_stop(db, tasks.KILLED, "it was interrupted", "batch = ?", batch)


def _error(task: Task) -> PccError:
    kind = errors.UsageError if task.fault_status == errors.USAGE else PccError
    return kind(f"{task.name}: {task.fault}", code="task")


@contextmanager
def _interrupts() -> Iterator[Callable[[], int]]:
    """Count interruptions rather than raise them: one may come while a record is being written."""
    seen: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda number, _: seen.append(number)) for number in numbers]
    try:
        yield seen.__len__
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def describe(record: Record) -> str:
    """Describe a task on one line, for a person."""
    files, has_landed = record["files"], record["landing"] == tasks.LANDED
    place = "" if has_landed else f" in {output.cell('path', record['path'])}"
    parts = (
        output.bold(record["name"]),
        summaries.outcome(record["status"], record["landing"], must_land=False),
        record["repairs"] and f"after {wording.counted(record['repairs'], 'repair')}",
        record["ended_at"] and record["started_at"] and clock.span(record["duration_seconds"]),
        record["cost_usd"] and usd(record["cost_usd"]),
        record["path"] and files is not None and f"{wording.counted(files, 'file')}{place}",
        record["status"] == SUCCEEDED and not record["path"] and "nothing changed",
        record["flagged"] and "(flagged)",
        record["status"] != SUCCEEDED and not record["path"] and output.cell("", record["reason"]),
        record["landing"]
        and not has_landed
        and output.cell("", record["reason"] or record["landing_reason"]),
    )
    return "  ".join(part for part in parts if isinstance(part, str) and part)
