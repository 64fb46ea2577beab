"""The journal. An event with an address is in that inbox until it is acknowledged."""

import json
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from pcc_common import flags
from pcc_common.store import Store


class Event(NamedTuple):
    id: int
    repo: str
    kind: str
    text: str
    at: float
    sender: str | None
    """A name, as it was at the time."""
    address: str | None
    data: dict[str, Any]


def post(
    db: Store,
    repo_key: str,
    kind: str,
    text: str,
    *,
    to: str | None = None,
    sender: str | None = None,
    data: Mapping[str, object] | None = None,
    once: str | None = None,
) -> Event | None:
    """Add an event. TO is a session's `address` or a workspace's `id`.

    Of all the events posted with one ONCE key only the first is kept; the others give None.
    """
    now = time.time()
    with db.transaction():
        added = db.execute(
            "INSERT INTO events (repo, kind, text, at, sender, address, data, once)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (once) DO NOTHING",
            [repo_key, kind, text, now, sender, to, json.dumps(data or {}), once],
        )
        if not added.rowcount or added.lastrowid is None:
            return None
        # Inside the transaction: a reader clears the flag inside its own, so none is missed.
        readers = "SELECT id FROM sessions WHERE address = ? AND ended_at IS NULL"
        for (session_id,) in db.execute(readers, [to]).fetchall():
            flags.put(session_id, flags.INBOX)
    return Event(added.lastrowid, repo_key, kind, text, now, sender, to, dict(data or {}))


def select(db: Store, condition: str, *values: object, limit: int = -1) -> list[Event]:
    """The first LIMIT events that meet an SQL condition."""
    query = f"SELECT {', '.join(Event._fields)} FROM events WHERE {condition} ORDER BY id LIMIT ?"
    rows = db.execute(query, [*values, limit])
    return [Event._make((*row[:-1], json.loads(row[-1]))) for row in rows]


def unread(db: Store, address: str, *, limit: int = -1) -> list[Event]:
    return select(db, "address = ? AND acknowledged_at IS NULL", address, limit=limit)


def acknowledge(db: Store, read: list[Event]) -> None:
    rows = [(time.time(), event.id) for event in read]
    db.executemany("UPDATE events SET acknowledged_at = ? WHERE id = ?", rows)
