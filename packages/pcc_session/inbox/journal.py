"""The journal as a whole, which may hold millions of events: reading it, and letting it go."""

import heapq
import time
from collections.abc import Iterator, Sequence

from pcc_common.state import events
from pcc_common.state.events import Event
from pcc_common.state.store import Store
from pcc_session.registry.tables import SCHEMA

_PAGE = 1000
_AT_ONCE = 20_000
"""Events to delete in one transaction. Every agent's hooks wait for it."""
_BREATH = 0.03
"""Seconds between those. SQLite keeps no queue: who waits for the lock only looks now and then."""
_MAY_BE_READ = "SELECT id FROM workspaces UNION SELECT id FROM sessions WHERE ended_at IS NULL"


def after(db: Store, repo_key: str, kinds: Sequence[str], last: int) -> Iterator[Event]:
    """The events of KINDS, or of any kind, from the one after LAST to the latest that is there."""
    # Without an end, an event of one kind could overtake an earlier one of another.
    (end,) = db.execute("SELECT max(id) FROM events").fetchone()

    def pages(condition: str, values: list[str], last: int) -> Iterator[Event]:
        condition += " AND id > ? AND id <= ?"
        while page := events.select(db, condition, *values, last, end, limit=_PAGE):
            yield from page
            last = page[-1].id

    return heapq.merge(*(pages(*one, last) for one in _by_kind(repo_key, kinds)))


def before_the_last(db: Store, repo_key: str, kinds: Sequence[str], count: int) -> int:
    """The id after which only COUNT events of KINDS follow; 0 if there are no more than that."""
    each = (
        db.execute(f"SELECT id FROM events WHERE {condition} ORDER BY id DESC", values)
        for condition, values in _by_kind(repo_key, kinds)
    )
    ids = (id_ for (id_,) in heapq.merge(*each, reverse=True))
    return next((id_ for number, id_ in enumerate(ids) if number == count), 0)


def latest(db: Store, repo_key: str, kind: str, sender: str, since: float) -> Event | None:
    """Return SENDER's latest event of KIND, looking no further back than SINCE."""
    query = "SELECT id, at FROM events WHERE repo = ? AND kind = ? AND (sender = ? OR at < ?)"
    row = db.execute(
        f"{query} ORDER BY id DESC LIMIT 1", [repo_key, kind, sender, since]
    ).fetchone()
    return events.select(db, "id = ?", row[0])[0] if row and row[1] >= since else None


def _by_kind(repo_key: str, kinds: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Return a condition for each kind. Asked for several, SQLite reads the whole journal."""
    each = [("repo = ? AND kind = ?", [repo_key, kind]) for kind in set(kinds)]
    return each or [("repo = ?", [repo_key])]


def expire(db: Store, repo_key: str, before: float) -> None:
    """Delete what was posted BEFORE that time, unless it is unread and its reader may return."""
    old = f"""
        SELECT id FROM events INDEXED BY events_by_age WHERE at < ? AND repo = ?
        AND (address IS NULL OR acknowledged_at IS NOT NULL OR address NOT IN ({_MAY_BE_READ}))"""
    deletion = f"DELETE FROM events WHERE id IN ({old} LIMIT {_AT_ONCE})"
    while db.require(SCHEMA).execute(deletion, [before, repo_key]).rowcount == _AT_ONCE:
        time.sleep(_BREATH)
