"""The journal. An event with an address is in that inbox until it is acknowledged."""

import json
import time
from typing import Any, NamedTuple, cast

from pcc_common.state import hook_flags
from pcc_common.state.event_kinds import Data, Kind
from pcc_common.state.store import Store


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
    kind: Kind[Data],
    text: str,
    *,
    to: str | None = None,
    sender: str | None = None,
    data: Data | None = None,
    once: str | None = None,
) -> Event | None:
    """Add an event. TO is a session's `address` or a workspace's `id`.

    Of all the events posted with one ONCE key only the first is kept; the others give None.
    """
    now, fields = time.time(), cast("dict[str, Any]", data or {})
    with db.transaction():
        added = db.execute(
            "INSERT INTO events (repo, kind, text, at, sender, address, data, once)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (once) DO NOTHING",
            [repo_key, kind, text, now, sender, to, json.dumps(fields), once],
        )
        if not added.rowcount or added.lastrowid is None:
            return None
        # Inside the transaction: a reader clears the flag inside its own, so none is missed.
        readers = "SELECT id FROM sessions WHERE address = ? AND ended_at IS NULL"
        for (session_id,) in db.execute(readers, [to]).fetchall():
            hook_flags.put(session_id, hook_flags.INBOX)
    return Event(added.lastrowid, repo_key, kind, text, now, sender, to, dict(fields))


def select(db: Store, condition: str, *values: object, limit: int = -1) -> list[Event]:
    """The first LIMIT events that meet an SQL condition."""
    query = f"SELECT {', '.join(Event._fields)} FROM events WHERE {condition} ORDER BY id LIMIT ?"
    rows = db.execute(query, [*values, limit])
    return [Event._make((*row[:-1], json.loads(row[-1]))) for row in rows]


def of_kind(db: Store, repo_key: str, kind: str) -> list[Event]:
    return select(db, "repo = ? AND kind = ?", repo_key, kind)


def by_key(db: Store, once: str) -> Event | None:
    """Return the event that was posted with the key ONCE."""
    return next(iter(select(db, "once = ?", once)), None)


def keyed_under(db: Store, prefix: str) -> list[Event]:
    """Return the events whose key begins with PREFIX and a colon."""
    # A range, which the index of the keys can serve: `;` comes after `:`.
    return select(db, "once > ? AND once < ?", f"{prefix}:", f"{prefix};")


def between(db: Store, after: int, last: int, *kinds: str) -> list[Event]:
    """Return the events of KINDS, in any repository, with ids above AFTER and up to LAST."""
    marks = ", ".join("?" * len(kinds))
    return select(db, f"id > ? AND id <= ? AND kind IN ({marks})", after, last, *kinds)


def last_id(db: Store, repo_key: str | None = None) -> int:
    """Return the id of the newest event in one repository or all, or 0."""
    where, values = ("WHERE repo = ?", [repo_key]) if repo_key is not None else ("", [])
    return db.execute(f"SELECT max(id) FROM events {where}", values).fetchall()[0][0] or 0


def last_id_before(db: Store, moment: float) -> int:
    query = "SELECT id FROM events WHERE +at < ? ORDER BY id DESC LIMIT 1"
    return int((db.execute(query, [moment]).fetchone() or [0])[0])


def unread(db: Store, address: str, *, limit: int = -1) -> list[Event]:
    return select(db, "address = ? AND acknowledged_at IS NULL", address, limit=limit)


def acknowledge(db: Store, read: list[Event]) -> None:
    rows = [(time.time(), event.id) for event in read]
    db.executemany(
        "UPDATE events SET acknowledged_at = coalesce(acknowledged_at, ?) WHERE id = ?", rows
    )
