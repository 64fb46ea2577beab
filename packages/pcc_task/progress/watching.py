"""Following tasks to their end. The work is the runner's, so this can be cut off at any time."""

import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pcc_common import errors, output
from pcc_common.cli import Answer
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import children, clock, log
from pcc_task.progress.display import Display
from pcc_task.running import runner
from pcc_task.state import tasks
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
        if ours and (lack := runner.lacks(task)):
            raise lack
        self._launches[task.batch] += 1
        self._ours[task.batch] = runner.launch(task.batch)


def follow(
    db: Store, chosen: list[Task], *, runners: Runners | None = None, judge: bool = True
) -> Answer:
    """A record as each task ends. With JUDGE, one that did not succeed is a no.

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
        heard = 0
        while pending:
            if interrupts() > heard:
                heard = interrupts()
                if heard > 1 or not stop_on_interrupt:
                    display.tell("The work goes on. `pcc-task wait --all` follows it again.")
                    yield _INTERRUPTED
                    return
                display.tell("Stopping, and bringing the work so far home.")
                interrupt(db, chosen[0].batch)
            if db.is_replaced:
                db = _store_that_has(pending)
            for task_id in list(pending):
                task = latest[task_id] = tasks.by_id(db, task_id)
                display.update(task)
                if task.ended_at is None:
                    continue
                pending.remove(task_id)
                display.clear()
                yield tasks.record(task)
                db.update("tasks", task.id, {"reported": True})
                if task.fault:
                    yield _error(task)
                elif judge and task.status != SUCCEEDED:
                    yield errors.NO
            for task in {latest[i].batch: latest[i] for i in reversed(pending)}.values():
                runners.ensure(task)
            if pending:
                display.draw()
                time.sleep(0.02 if time.monotonic() - start < 5 and len(latest) == 1 else 0.15)
    if len(latest) > 1:
        log.say(_summary(list(latest.values())))


def _store_that_has(task_ids: list[str]) -> Store:
    """The one that has taken the place of a damaged or deleted store."""
    db = store.connect().require(tasks.SCHEMA)
    if all(tasks.select(db, "id = ?", task_id) for task_id in task_ids):
        return db
    raise PccError(
        "the store was lost, and with it the record of these tasks. Their boxes live on: "
        "`parallel-cc doctor` says where the files of local ones are.",
        code="store",
    )


def interrupt(db: Store, batch: str) -> None:
    tasks.ask_to_stop(db, tasks.KILLED, "it was interrupted", "batch = ?", batch)


def _error(task: Task) -> PccError:
    kind = errors.UsageError if task.fault_status == errors.USAGE else PccError
    return kind(f"{task.name}: {task.fault}", code="task")


@contextmanager
def _interrupts() -> Iterator[Callable[[], int]]:
    """Count them rather than raise: one may come while a record is being written."""
    seen: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda number, _: seen.append(number)) for number in numbers]
    try:
        yield seen.__len__
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _summary(ended: list[Task]) -> str:
    counts = Counter(task.status.replace("_", " ") for task in ended)
    wall = max(task.ended_at or 0 for task in ended) - min(task.created_at for task in ended)
    return (
        f"{len(ended)} tasks: {', '.join(f'{n} {status}' for status, n in counts.items())}. "
        f"{clock.span(wall)} in all, {clock.span(sum(task.box_seconds for task in ended))} "
        f"of box time, {usd(sum(task.cost for task in ended))}."
    )


def describe(record: Record) -> str:
    """A task on one line, for a person."""
    files = record["files"]
    parts = (
        output.bold(record["name"]),
        record["status"].replace("_", " "),
        record["ended_at"] and record["started_at"] and clock.span(record["duration_seconds"]),
        record["cost_usd"] and usd(record["cost_usd"]),
        record["path"]
        and f"{files} file{'s' * (files != 1)} in {output.cell('path', record['path'])}",
        record["status"] == SUCCEEDED and not record["path"] and "nothing changed",
        record["flagged"] and "(flagged)",
        record["status"] != SUCCEEDED and not record["path"] and output.cell("", record["reason"]),
    )
    return "  ".join(part for part in parts if isinstance(part, str) and part)
