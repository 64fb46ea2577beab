"""A box in a person's hands. A hold lasts only as long as the process that took it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import clock, log, processes
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.state import boxes
from pcc_sandbox.state.boxes import Box

LONGEST = 1800.0
HELD, HANDED_BACK, TIMEOUT, BOX_ENDED = "held", "handed_back", "timeout", "box_ended"
AGENT, PERSON = "agent", "person"

_POLL = 0.1
_ASK_PROVIDER_EVERY = 5
_TIME_TO_FINISH = 300

SCHEMA = store.Schema(
    "sandbox_takeovers",
    (
        """
        CREATE TABLE box_takeovers (
            id TEXT PRIMARY KEY, box TEXT NOT NULL, asked_by TEXT NOT NULL, reason TEXT,
            process TEXT NOT NULL, started_at REAL NOT NULL, expires_at REAL NOT NULL,
            state TEXT NOT NULL, note TEXT
        );
        """,
        "ALTER TABLE box_takeovers ADD COLUMN session TEXT;",
    ),
    watched=("box_takeovers",),
)


class Takeover(NamedTuple):
    id: str
    box: str
    asked_by: str
    reason: str | None
    process: str
    started_at: float
    expires_at: float
    state: str = HELD
    note: str | None = None
    session: str | None = None

    @property
    def is_in_force(self) -> bool:
        is_held = self.state == HELD and time.time() < self.expires_at
        return is_held and processes.is_alive(self.process) is not False


def words(text: str | None) -> str | None:
    """Clean a reason or a note for storing.

    A byte that is not UTF-8 is replaced, since it is no reason to keep a box held.
    """
    return text and os.fsencode(text).decode(errors="replace")


def in_force(db: Store, box: Box | None = None) -> list[Takeover]:
    found = _select(db, "?1 IS NULL OR box = ?1", box and box.id)
    return [takeover for takeover in found if takeover.is_in_force]


@contextmanager
def hold(
    db: Store, box: Box, by: str, reason: str | None, seconds: float, session: str | None = None
) -> Iterator[Takeover]:
    now = time.time()
    # The box must not end under the person's hands, nor before the agent can use what they did.
    if (short := now + seconds + _TIME_TO_FINISH - box.expires_at) > 0:
        with suppress(PccError):
            lifetime.extend(db, box, short)
    it = Takeover(store.new_id("h"), box.id, by, reason, processes.myself(), now, now + seconds)
    it = it._replace(session=session)
    db.require(SCHEMA).execute("DELETE FROM box_takeovers WHERE expires_at < ?", [now - 86400])
    db.insert("box_takeovers", it._asdict())
    try:
        yield it
    finally:
        db.execute("DELETE FROM box_takeovers WHERE id = ?", [it.id])


def await_handback(db: Store, box: Box, takeover: Takeover) -> Takeover:
    asked_at = time.monotonic()
    while (takeover := _select(db, "id = ?", takeover.id)[0]).state == HELD:
        if time.time() >= takeover.expires_at:
            return takeover._replace(state=TIMEOUT)
        box = boxes.named(db, box.id)
        if time.monotonic() > asked_at + _ASK_PROVIDER_EVERY:
            asked_at = time.monotonic()
            with suppress(PccError):  # Out of reach is not ended.
                box = lifetime.refresh(db, box)
        if box.ended_at is not None:
            return takeover._replace(state=BOX_ENDED)
        time.sleep(_POLL)
    return takeover


def hand_back(db: Store, box: Box, note: str | None) -> list[Takeover]:
    db.require(SCHEMA)
    with db.transaction():
        ended = [it._replace(state=HANDED_BACK, note=note) for it in in_force(db, box)]
        for it in ended:
            db.update("box_takeovers", it.id, {"state": it.state, "note": it.note})
    return ended


def outwait(db: Store, box: Box) -> Box:
    """Wait until no person has BOX, and return it."""
    if not in_force(db, box):
        return box
    log.say(f"a person has {box.name}. Waiting for `pcc-sandbox handback {box.name}`.")
    while in_force(db, box) and boxes.named(db, box.id).ended_at is None:
        time.sleep(_POLL)
    return boxes.named(db, box.id)


def record(takeover: Takeover, box: Box) -> Record:
    return {
        "type": "takeover",
        "box": box.id,
        "name": box.name,
        "state": takeover.state,
        "asked_by": takeover.asked_by,
        "session": takeover.session,
        "reason": takeover.reason,
        "note": takeover.note,
        "started_at": clock.stamp(takeover.started_at),
        "expires_at": clock.stamp(takeover.expires_at),
    }


def _select(db: Store, where: str, *values: object) -> list[Takeover]:
    query = f"SELECT {', '.join(Takeover._fields)} FROM box_takeovers WHERE {where} ORDER BY rowid"
    return [Takeover(*row) for row in db.require(SCHEMA).execute(query, values)]
