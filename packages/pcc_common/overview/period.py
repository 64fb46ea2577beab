"""What happened in a repository since some time: the records of `pcc summary`."""

from datetime import datetime
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.overview import attention, gathering
from pcc_common.overview.gathering import Question
from pcc_common.overview.work_rows import is_active, of_type
from pcc_common.system import clock

NOW = tuple(
    # What needs a person does not depend on how far each workspace is from its target.
    one._replace(command=f"{one.command} --quick") if one.command == "session workspaces" else one
    for one in gathering.QUESTIONS
)
HISTORY = (Question("merge landings", "merge"), Question("task repair --list", "repair"))


class Period(NamedTuple):
    totals: Record
    landed: list[Record]
    repairs: list[Record]
    needs: list[Record]
    tasks: list[Record]

    @property
    def records(self) -> list[Record]:
        return [self.totals, *self.landed, *self.repairs, *self.needs]


def of(root: str, now: list[Record], history: list[Record], start: float) -> Period:
    """Work out the period from START on. NOW and HISTORY answer the questions of those names."""
    since = clock.stamp(start)
    landed = [one for one in _still_landed(of_type(history, "landing")) if one["at"] >= since]
    repairs = [one for one in of_type(history, "repair") if (one["ended_at"] or since) >= since]
    runs = [task for task in of_type(now, "task") if (task["ended_at"] or since) >= since]
    tasks = [task for task in runs if not task["repair_of"]]
    needs = attention.of(root, now)
    totals = {
        "type": "summary",
        "repo": root,
        "since": since,
        "landed": len(landed),
        "repaired": sum(map(mended, repairs)),
        "guesses": sum(len(one["guesses"]) for one in landed),
        "needs_you": len(needs),
        "tasks": len(tasks),
        "active": sum(map(is_active, tasks)),
        "duration_seconds": _time_at_work(runs),
        "cost_usd": round(sum(task["cost_usd"] or 0 for task in runs), 6),
    }
    return Period(totals, landed, repairs, needs, tasks)


def _still_landed(attempts: list[Record]) -> list[Record]:
    """Return the landings among ATTEMPTS, less each that an undo took back."""
    landed: list[Record] = []
    for attempt in attempts:
        if attempt["status"] == "landed":
            landed.append(attempt)
        elif attempt["status"] == "undone":
            same = [one for one in landed if one["workspace_id"] == attempt["workspace_id"]]
            landed = [one for one in landed if one not in same[-1:]]
    return landed


def _time_at_work(tasks: list[Record]) -> int:
    """Return the seconds for which at least one of TASKS was running."""
    starts = (
        (datetime.fromisoformat(task["started_at"]).timestamp(), task["duration_seconds"] or 0)
        for task in tasks
        if task["started_at"]
    )
    total = reached = 0.0
    for start, duration in sorted(starts):
        total += max(start + duration - max(start, reached), 0)
        reached = max(reached, start + duration)
    return round(total)


def mended(repair: Record) -> bool:
    return repair["status"] == "repaired" and not repair["failed_again"]
