"""Whether a session is working, idle or needs its person."""

import time

from pcc_common import events, flags, notify, repos, sessions
from pcc_common.config import Config
from pcc_common.sessions import Session
from pcc_common.store import Store


def change(db: Store, session: Session, activity: str, why: str = "") -> None:
    with db.transaction():
        changed = db.execute(
            "UPDATE sessions SET activity = ?1, activity_since = ?2"
            " WHERE id = ?3 AND activity != ?1",
            [activity, time.time(), session.id],
        ).rowcount
        (flags.clear if activity == sessions.WORKING else flags.put)(session.id, flags.RESTING)
        calls = changed and activity == sessions.NEEDS_YOU
        text = f"{session.name} needs you: {why}"
        if calls:
            events.post(db, session.repo, "needs_you", text, sender=session.name)
    if calls:
        notify.person(Config(repos.known_as(session.repo)), text, session.name, session.path)
