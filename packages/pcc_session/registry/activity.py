"""Whether a session is working, idle or needs its person."""

import time

from pcc_common import notify
from pcc_common.config import Config
from pcc_common.state import event_kinds, events, hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.vcs import repos


def change(db: Store, session: Session, activity: str, why: str = "") -> None:
    with db.transaction():
        changed = db.execute(
            "UPDATE sessions SET activity = ?1, activity_since = ?2"
            " WHERE id = ?3 AND activity != ?1",
            [activity, time.time(), session.id],
        ).rowcount
        (hook_flags.clear if activity == sessions.WORKING else hook_flags.put)(
            session.id, hook_flags.RESTING
        )
        calls = changed and activity == sessions.NEEDS_YOU
        text = f"{session.name} needs you: {why}"
        if calls:
            events.post(db, session.repo, event_kinds.NEEDS_YOU, text, sender=session.name)
    if calls:
        notify.person(Config(repos.known_as(session.repo)), text, session.name, session.path)
