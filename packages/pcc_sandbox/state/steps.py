"""The commands that a box has run."""

import time
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.state.store import Store
from pcc_common.system import processes
from pcc_sandbox.state.boxes import Box


class Step(NamedTuple):
    box: str
    id: int
    command: str
    cwd: str
    note: str | None
    detached: bool
    process: str
    """The `exec` that started it."""
    started_at: float
    ended_at: float | None = None
    outcome: str | None = None
    exit_code: int | None = None

    @property
    def state(self) -> str:
        return self.outcome if self.ended_at is not None and self.outcome else "running"


def begin(db: Store, box: Box, command: str, cwd: str, note: str | None, detached: bool) -> Step:
    with db.transaction():
        last = db.execute("SELECT max(id) FROM box_steps WHERE box = ?", [box.id]).fetchone()[0]
        texts = _storable(command), _storable(cwd), note and _storable(note)
        step = Step(box.id, (last or 0) + 1, *texts, detached, processes.myself(), time.time())
        db.insert("box_steps", step._asdict())
    return step


def _storable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def mark_stopped(db: Store, step: Step) -> None:
    """Record that a step is being stopped.

    Call it before sending the signal, so that whoever sees the step end knows why.
    """
    db.execute(f"UPDATE box_steps SET outcome = 'stopped' WHERE {_UNFINISHED}", [step.box, step.id])


def finish(db: Store, step: Step, outcome: str, exit_code: int | None, at: float) -> None:
    db.execute(
        "UPDATE box_steps SET outcome = coalesce(outcome, ?), exit_code = ?, ended_at = ? "
        f"WHERE {_UNFINISHED}",
        [outcome, exit_code, at, step.box, step.id],
    )


_UNFINISHED = "box = ? AND id = ? AND ended_at IS NULL"


def of(db: Store, box: Box, *, unfinished: bool = False) -> list[Step]:
    return _select(db, "box = ?" + " AND ended_at IS NULL" * unfinished, box.id)


def numbered(db: Store, box: Box, number: int) -> Step:
    if found := _select(db, "box = ? AND id = ?", box.id, number):
        return found[0]
    raise UsageError(
        f"box {box.name} has no step {number}. See `pcc sandbox show {box.name}`.", code="not_found"
    )


def _select(db: Store, where: str, *values: object) -> list[Step]:
    query = f"SELECT {', '.join(Step._fields)} FROM box_steps WHERE {where} ORDER BY id"
    return [Step(*row) for row in db.execute(query, values)]
