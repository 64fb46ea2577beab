"""Reading a box's log, as it is or as it grows."""

import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.scripting import collector
from pcc_sandbox.state import boxes, steps
from pcc_sandbox.state.box_log import Chunk, Journal
from pcc_sandbox.state.boxes import Box

_PATIENCE = 60
"""For how many seconds a follower puts up with a provider that fails."""


class Line(NamedTuple):
    number: int
    chunk: Chunk
    text: str


class Query(NamedTuple):
    step: int | None
    since: float
    pattern: re.Pattern[str] | None
    limit: int | None
    cursor: int | None


def catch_up(db: Store, box: Box, step: int | None = None, *, wait: bool = False) -> Box:
    box = lifetime.refresh(db, boxes.named(db, box.id))
    if box.state == "running":
        try:
            collector.collect(db, box, step, wait=wait)
        except PccError:
            if (box := lifetime.refresh(db, boxes.named(db, box.id))).state == "running":
                raise
    return box


def rounds(db: Store, box: Box, step: int | None) -> Iterator[None]:
    """Collect new output and yield, repeatedly, until STEP (or without one, the box) has ended."""
    pause, failing_since, wait = 0.01, None, False
    while True:
        try:
            box = catch_up(db, box, step, wait=wait)
            failing_since, wait = None, step is not None
        except PccError as error:
            failing_since = failing_since or time.monotonic()
            if (
                error.code in ("not_found", "no_key")
                or time.monotonic() - failing_since > _PATIENCE
            ):
                raise
        over = (box if step is None else steps.numbered(db, box, step)).ended_at is not None
        yield
        if over:
            return
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)


def chunks(db: Store, box: Box, step: int) -> Iterator[Chunk]:
    """Yield all of a step's output, until the step ends."""
    last = 0
    with closing(Journal(box.id)) as journal:
        for _ in rounds(db, box, step):
            for chunk in journal.after(last, step):
                last = chunk.last
                yield chunk


def lines(db: Store, box: Box, query: Query, *, follow: bool) -> Iterator[Line]:
    last = query.cursor or 0

    def new_lines(journal: Journal) -> Iterator[Line]:
        nonlocal last
        for chunk in journal.after(last, query.step):
            yield from (line for line in _matches(chunk, query) if line.number > last)
            last = chunk.last

    def last_lines(journal: Journal, count: int) -> list[Line]:
        nonlocal last
        found: list[Line] = []
        for chunk in journal.newest_first(query.step):
            last = max(last, chunk.last)
            if len(found) >= count:
                break
            found += reversed(deque(_matches(chunk, query), count - len(found)))
        return found[::-1]

    def all_lines(journal: Journal) -> Iterator[Line]:
        catch_up(db, box, query.step)
        if query.cursor is None and query.limit is not None:
            yield from last_lines(journal, query.limit)
        else:
            yield from new_lines(journal)
        for _ in rounds(db, box, query.step) if follow else ():
            yield from new_lines(journal)

    with closing(Journal(box.id)) as journal:
        yield from islice(all_lines(journal), None if query.cursor is None else query.limit)


def _matches(chunk: Chunk, query: Query) -> Iterator[Line]:
    if chunk.at >= query.since:
        texts = chunk.data.decode(errors="replace").removesuffix("\n").split("\n")
        for number, text in enumerate(texts, chunk.first):
            if not query.pattern or query.pattern.search(text):
                yield Line(number, chunk, text)
