"""Which session each conversation belongs to, as the agent's hooks reported."""

import os
import time
from typing import NamedTuple

from pcc_common.state.store import Store
from pcc_session.registry.tables import SCHEMA


class Conversation(NamedTuple):
    id: str
    session: str
    directory: str
    transcript: str
    seen_at: float

    @property
    def has_begun(self) -> bool:
        """Whether anything was said in it. An agent cannot resume an empty one."""
        return os.path.exists(self.transcript)


def note(db: Store, conversation_id: str, session_id: str, directory: str, transcript: str) -> None:
    db.require(SCHEMA).execute(
        "INSERT INTO conversations VALUES (?, ?, ?, ?, ?) ON CONFLICT (id)"
        " DO UPDATE SET session = excluded.session, seen_at = excluded.seen_at",
        [conversation_id, session_id, directory, transcript, time.time()],
    )


def by_id(db: Store, conversation_id: str) -> Conversation | None:
    return next(iter(_select(db, "id = ?", conversation_id)), None)


def at(db: Store, address: str) -> list[Conversation]:
    """Return those of all the sessions that had this address, the latest first."""
    return _select(db, "session IN (SELECT id FROM sessions WHERE address = ?)", address)


def latest_of(db: Store, session_id: str) -> Conversation | None:
    return next(iter(_select(db, "session = ?", session_id)), None)


def _select(db: Store, condition: str, value: str) -> list[Conversation]:
    columns = ", ".join(Conversation._fields)
    query = f"SELECT {columns} FROM conversations WHERE {condition} ORDER BY seen_at DESC"
    return [Conversation(*row) for row in db.require(SCHEMA).execute(query, [value])]
