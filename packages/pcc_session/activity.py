"""Whether a session is working, idle or needs its person."""

import os
import time

from pcc_common import events, flags, repos, sessions
from pcc_common.config import Config
from pcc_common.sessions import Session
from pcc_common.settings.session import NOTIFY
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
    if calls and (command := Config(repos.known_as(session.repo)).get(NOTIFY)):
        _notify(command, session, text)


def _notify(command: str, session: Session, text: str) -> None:
    """The agent does not wait for it, and its words reach it as variables, never as code."""
    import subprocess

    told = {"PCC_SESSION_NAME": session.name, "PCC_SESSION_PATH": session.path, "PCC_MESSAGE": text}
    subprocess.Popen(
        ["sh", "-c", command],
        cwd=repos.known_as(session.repo).root,
        env=os.environ | told,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
