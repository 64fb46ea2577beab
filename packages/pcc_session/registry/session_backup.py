"""Each session's row, kept again among its flags: who is where, should the store fail."""

import json
import os
from collections.abc import Collection
from contextlib import suppress

from pcc_common import places
from pcc_common.state import hook_flags, segment_flags
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.system import files

_NOTE = "session"


def write(session: Session) -> None:
    with open(os.path.join(places.folder("run", session.id), _NOTE), "w") as file:
        json.dump(session._asdict(), file)
    segment_flags.describe(session)


def live(but: Collection[str] = ()) -> list[Session]:
    """The noted sessions that are not known to be dead, less those whose ids are in BUT."""
    found = []
    with suppress(OSError):
        for entry in os.listdir(places.home("run")):
            if entry.startswith("s-") and entry not in but and (session := _read(entry)):
                found.append(session)
    return [session for session in found if session.is_live]


def lost(db: Store) -> list[Session]:
    """The live sessions that the store knows nothing of."""
    running = dict(db.execute("SELECT id, process FROM sessions WHERE ended_at IS NULL"))
    known = "SELECT 1 FROM sessions WHERE id = ?"
    return [
        session
        for session in live(but=running)
        if session.process not in running.values()
        and not db.execute(known, [session.id]).fetchone()
    ]


def _read(session_id: str) -> Session | None:
    try:
        row = json.loads(files.read(hook_flags.path(session_id, _NOTE)) or b"")
    except ValueError:  # It is being written, or the disk was full.
        return None
    return Session(**{name: value for name, value in row.items() if name in Session._fields})
