"""Whether a session is working, idle or needs its person.

The agent and each member of its team report for themselves, in their own folders of flags. The
session needs you if any of them does, and else it is working if any of them is.
"""

import os
import time
from contextlib import suppress

from pcc_common import agents, notify
from pcc_common.config import Config
from pcc_common.state import event_kinds, events, hook_flags, sessions
from pcc_common.state.sessions import IDLE, NEEDS_YOU, WORKING, Session
from pcc_common.state.store import Store
from pcc_common.system import log, processes
from pcc_common.vcs import repos
from pcc_session.registry import conversations

FAILED = "failed"
"""It needs you, and unlike a question, that does not pass while it waits."""
SUBAGENTS = "subagents"
"""The flag that says that subagents are at work, which counts as work while their agent is idle."""
MEMBER = "member-"
_UPDATE = "UPDATE sessions SET activity = ?1, activity_since = ?2 WHERE id = ?3 AND activity != ?1"


def change(
    db: Store, session: Session, activity: str, why: str = "", flags: str = "", subject: str = ""
) -> None:
    """Record the ACTIVITY of the agent, or of the member of its team whose folder is FLAGS.

    The SUBJECT of a question may hold a secret, so it is in no event and no notification.
    """
    flags = flags or session.id
    with db.transaction():
        hook_flags.put(flags, hook_flags.ACTIVITY, activity)
        own = _counted(flags, activity)
        (hook_flags.clear if own == WORKING else hook_flags.put)(flags, hook_flags.RESTING)
        everyone = {own, *(_counted(other, reported(other)) for other in _team(session))}
        now = next(state for state in (NEEDS_YOU, WORKING, IDLE) if state in everyone)
        changed = db.execute(_UPDATE, [now, time.time(), session.id]).rowcount
        for guest in sessions.guests(db, session):
            db.execute(_UPDATE, [IDLE if now == NEEDS_YOU else now, time.time(), guest.id])
        if now != NEEDS_YOU:
            hook_flags.clear(session.id, hook_flags.ASKS)
        elif own == NEEDS_YOU and why:
            asks = log.printable(": ".join(filter(None, [why[:200], subject[:400]])))
            hook_flags.put(session.id, hook_flags.ASKS, asks)
        calls = changed and now == NEEDS_YOU
        text = f"{session.name} needs you: {why[:200]}"
        if calls:
            events.post(db, session.repo, event_kinds.NEEDS_YOU, text, sender=session.name)
    if calls:
        notify.person(Config(repos.known_as(session.repo)), text, session.name, session.path)


def reported(flags: str) -> str:
    """Return what the process with the folder FLAGS last said that it was doing."""
    return hook_flags.read(flags, hook_flags.ACTIVITY) or IDLE


def refreshed(db: Store, session: Session) -> Session:
    """Return SESSION, brought up to date if its turn failed or was interrupted with no hook."""
    agent = agents.of_program(session.program)
    if agent and hook_flags.read(session.id, hook_flags.ACTIVITY) in (WORKING, IDLE):
        talk = conversations.latest_of(db, session.id)
        why = talk and agents.hooks_of(agent).failure(talk.transcript)
        heard_at = hook_flags.since(session.id, hook_flags.ACTIVITY) or 0
        # A transcript that is older than the last hook still ends with the turn before.
        if talk and why and os.path.getmtime(talk.transcript) >= heard_at:
            change(db, session, FAILED, why)
            return sessions.by_id(db, session.id) or session
        if talk and reported(session.id) == WORKING:
            stopped_at = agents.hooks_of(agent).interrupted_at(talk.transcript, session.pid)
            with db.transaction():
                if (stopped_at or 0) > (hook_flags.since(session.id, hook_flags.ACTIVITY) or 0):
                    change(db, session, IDLE)
                    return sessions.by_id(db, session.id) or session
    return session


def _counted(flags: str, activity: str) -> str:
    if activity == IDLE and hook_flags.since(flags, SUBAGENTS):
        return WORKING
    return NEEDS_YOU if activity == FAILED else activity


def _team(session: Session) -> list[str]:
    """Return the folders of the agent and of those members of its team that still run."""
    names = []
    with suppress(FileNotFoundError):
        names = [name for name in os.listdir(hook_flags.path(session.id)) if MEMBER in name]
    running = (name for name in names if processes.identify(int(name.removeprefix(MEMBER))))
    return [session.id, *(f"{session.id}/{name}" for name in running)]
