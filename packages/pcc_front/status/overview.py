"""What `status` shows of each repository."""

from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.overview import attention, gathering, period, work_rows
from pcc_common.overview.work_rows import Row


class Overview(NamedTuple):
    root: str
    records: list[Record]
    """What needs a person, and then the tools' own records."""
    rows: list[Row]
    problems: list[PccError]


def of_repositories(
    caller: Caller, *, tasks_only: bool = False, quick: bool = False
) -> list[Overview]:
    found = []
    every = period.NOW if quick else gathering.QUESTIONS
    questions = [gathering.TASKS] if tasks_only else list(every)
    for root in gathering.roots(caller):
        if caller.db.is_replaced:
            del caller.db  # It is opened again at its next use.
        records, problems = gathering.gather(caller.db, root, questions, used_by=__name__)
        if tasks_only:
            found.append(Overview(root, records, work_rows.of(records, every_task=True), problems))
        else:
            found.append(of_records(root, records, problems))
        # A box belongs to no repository, so it is shown with the first.
        questions = [one for one in questions if not one.command.startswith("sandbox")]
    return found


def of_records(root: str, records: list[Record], problems: list[PccError]) -> Overview:
    """Leave out the tasks and pull requests whose work has left this machine's checkouts."""
    rows = work_rows.of(records)
    tasks = {task["id"] for row in rows for task in (row.task, row.repair) if task}
    branches = {row.main["branch"] for row in rows}

    def is_current(record: Record) -> bool:
        if record["type"] == "pull_request":
            return record["state"] in ("open", "draft") or record["branch"] in branches
        if record["type"] == "supervisor":
            return bool(record["state"] != "stopped")
        return record["type"] != "task" or record["id"] in tasks

    current = [*attention.of(root, records), *filter(is_current, records)]
    return Overview(root, current, rows, problems)
