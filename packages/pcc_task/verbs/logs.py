import time
from collections import deque
from collections.abc import Iterator
from datetime import datetime

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_task.progress.watching import Runners
from pcc_task.state import task_log, tasks


@verb
@click.argument("name", metavar="TASK")
@click.option("-f", "--follow", is_flag=True, help="Go on until the task ends.")
@click.option(
    "-n",
    "--lines",
    "--limit",
    "lines",
    type=click.IntRange(0),
    metavar="N",
    help="Only the last N so far.",
)
def logs(caller: Caller, name: str, follow: bool, lines: int | None) -> Answer:
    """Print a task's progress and its agent's output.

    Example: pcc-task logs add-login --follow
    """
    task = tasks.require(caller, name)
    reader, runners = task_log.Reader(task), Runners()

    def records() -> Iterator[Record]:
        latest = task
        entries = reader.new() if lines is None else deque(reader.new(), lines)
        yield from (task_log.record(task, entry) for entry in entries)
        while follow and latest.ended_at is None:
            runners.ensure(latest)
            time.sleep(0.1)
            latest = tasks.by_id(caller.db, task.id)
            yield from (task_log.record(task, entry) for entry in reader.new())

    return Answer(records(), view=_line, empty="Nothing is logged.")


def _line(record: Record) -> str:
    at = datetime.fromisoformat(record["at"]).astimezone()
    return f"{at:%H:%M:%S} {'  ' * (record['source'] == task_log.AGENT)}{record['text']}"
