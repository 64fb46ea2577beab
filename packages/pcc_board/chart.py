"""The last 24 hours: how many agents ran, and what tasks had cost by then."""

import time
from itertools import accumulate
from typing import NamedTuple

from pcc_board.rendering import seconds_of
from pcc_common.output import Record

_STEP = 1800
_COUNT = 48


class Slot(NamedTuple):
    time: str
    sessions: int
    tasks: int
    """How many of each ran at some time in it."""
    spent: float
    """Since the start of the chart."""


class Chart(NamedTuple):
    slots: list[Slot]
    peak: int
    spent: float


def of(sessions: list[Record], tasks: list[Record], now: float) -> Chart:
    first = int(now // _STEP) - _COUNT + 1
    counts = {"session": [0] * _COUNT, "task": [0] * _COUNT}
    costs = [0.0] * _COUNT
    for record in (*sessions, *tasks):
        if not record["started_at"]:
            continue
        end = record["ended_at"] or (record.get("alive") is False and record["acted_at"])
        since, until = seconds_of(record["started_at"]), seconds_of(end) if end else now
        slots = range(int(since // _STEP) - first, int(max(since, until) // _STEP) - first + 1)
        for slot in range(max(slots.start, 0), min(slots.stop, _COUNT)):
            counts[record["type"]][slot] += 1
            # A record does not say when within a task its money went.
            costs[slot] += record.get("cost_usd", 0) / len(slots)
    times = (time.strftime("%H:%M", time.localtime((first + n) * _STEP)) for n in range(_COUNT))
    found = list(map(Slot, times, counts["session"], counts["task"], accumulate(costs)))
    return Chart(found, max(slot.sessions + slot.tasks for slot in found), found[-1].spent)
