"""Progress on stderr: the log as it grows or, for several tasks on a terminal, a live table."""

import os
import sys
import time
from contextlib import suppress
from typing import Self

from pcc_common.system import clock, log
from pcc_task.state import task_log
from pcc_task.state.budgets import usd
from pcc_task.state.tasks import RUNNING, Task

_ERASE_BELOW = "\x1b[J"
# With wrapping off, a row takes one line whatever characters it has.
_WRAP_OFF, _WRAP_ON = "\x1b[?7l", "\x1b[?7h"
_RECAP = 10


class Display:
    def __init__(self, shown: list[Task]) -> None:
        self._tasks = {task.id: task for task in shown}
        self._readers = {task.id: task_log.Reader(task) for task in shown}
        self._last: dict[str, str] = {}
        self._told: set[str] = set()
        self._since = time.time()
        self._many = len(shown) > 1
        self._live = self._many and sys.stderr.isatty() and os.getenv("TERM") != "dumb"
        self._drawn: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def update(self, task: Task) -> None:
        self._tasks[task.id] = task
        entries = list(self._readers[task.id].new())
        for entry in entries:
            self._last[task.id] = entry.text.strip() or self._last.get(task.id, "")
            is_old = entry.at < self._since and entry.line <= entries[-1].line - _RECAP
            # A fault is reported as an error.
            is_fault = bool(task.fault) and str(task.fault).rstrip(".") in entry.text
            if not is_fault and (entry.notable or not (self._live or is_old)):
                self._show(task, entry)

    def _show(self, task: Task, entry: task_log.Entry) -> None:
        # What every task of a batch says alike, such as its provider, is said once.
        if self._live and not entry.text.startswith(("Warning", "Look")):
            if entry.text in self._told:
                return
            self._told.add(entry.text)
        self.clear()
        if entry.source == task_log.PCC:
            log.say(f"{task.name}: {entry.text}" if self._many else entry.text)
        else:
            log.line(f"{task.name} | {entry.text}" if self._many else f"  {entry.text}")

    def tell(self, text: str) -> None:
        self.clear()
        log.say(text)

    def clear(self) -> None:
        if self._drawn is not None:
            self._drawn = None
            _write(_ERASE_BELOW)

    def draw(self) -> None:
        if not self._live:
            return
        with suppress(OSError):
            rows = self._rows(os.get_terminal_size(sys.stderr.fileno()))
            if (table := "\n".join(rows)) != self._drawn:
                self._drawn = table
                # The cursor is left on an empty line above the table. What the next command in a
                # pipe prints then lands there and stays, and the table is drawn again below it.
                _write(f"{_ERASE_BELOW}{_WRAP_OFF}\n{table}{_WRAP_ON}\r\x1b[{len(rows)}A")

    def _rows(self, size: os.terminal_size) -> list[str]:
        active = [task for task in self._tasks.values() if task.ended_at is None]
        active.sort(key=lambda task: task.status != RUNNING)
        width = max(len(task.name) for task in self._tasks.values())
        rows = [f"{'NAME':<{max(width, 4)}}  {'STAGE':<10}  {'TIME':>5}  {'COST':>7}  LAST"]
        for task in active[: max(1, (size.lines or 24) - 4)]:
            spent = "" if task.duration is None else clock.span(task.duration)
            cost = usd(task.cost) if task.cost else ""
            stage = "paused" if task.paused_at else task.stage or task.status
            rows.append(
                f"{task.name:<{max(width, 4)}}  {stage:<10}  {spent:>5}  "
                f"{cost:>7}  {self._last.get(task.id, '')}"
            )
        running = sum(task.status == RUNNING for task in active)
        total = usd(sum(task.cost for task in self._tasks.values()))
        ended = len(self._tasks) - len(active)
        rows.append(f"{running} running, {len(active) - running} queued, {ended} ended, {total}")
        return [row[: (size.columns or 80) - 1] for row in rows]


def _write(text: str) -> None:
    with suppress(OSError):
        print(text, end="", file=sys.stderr, flush=True)
