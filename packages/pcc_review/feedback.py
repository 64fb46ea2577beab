"""Notes about pcc's own tools, from agents to whoever runs this machine. They go nowhere else."""

import json
import time

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import clock

TEXT_LIMIT = 8000
_KEPT = 1000

SCHEMA = store.Schema(
    "review_feedback",
    (
        """
        CREATE TABLE review_feedback (
            id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL, session TEXT,
            labels TEXT NOT NULL, at REAL NOT NULL
        );
        """,
    ),
)


def add(caller: Caller, text: str, labels: dict[str, str]) -> Record:
    if not text:
        raise UsageError("the note is empty. Say what went wrong, or what is missing.")
    db, session = caller.db.require(SCHEMA), caller.session if caller.in_repository else None
    note = {"text": text, "session": session and session.name, "labels": json.dumps(labels)}
    with db.transaction():
        db.insert("review_feedback", note | {"at": time.time()})
        (latest,) = db.execute("SELECT max(id) FROM review_feedback").fetchone()
        db.execute("DELETE FROM review_feedback WHERE id <= ?", [latest - _KEPT])
        return after(db, latest - 1)[0]


def after(db: Store, note_id: int) -> list[Record]:
    query = "SELECT id, text, session, labels, at FROM review_feedback WHERE id > ? ORDER BY id"
    return [
        {
            "type": "feedback",
            "id": number,
            "text": text,
            "session": session,
            "labels": json.loads(labels),
            "at": clock.stamp(at),
        }
        for number, text, session, labels, at in db.require(SCHEMA).execute(query, [note_id])
    ]
