"""Ending a session on request."""

import os
import signal
import time
from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import sessions
from pcc_common.state.sessions import Session
from pcc_session.cleanup import reclaiming
from pcc_session.registry import registration

PATIENCE = 10


def stop(caller: Caller, session: Session) -> Session:
    """End a session and ask its agent to exit, unless that was only registered with `start`."""
    if session.ended_at is None:
        if session.alive and session.started_by != "start":
            _terminate(session)
        seen_to_end = session.alive is not None
        registration.end(caller.db, session, "was stopped")
        # A launcher tidies up after its own agent.
        if seen_to_end and session.started_by != "run":
            reclaiming.after(caller, session)
    return sessions.by_id(caller.db, session.id) or session


def outcome_for(session: Session) -> str:
    """Return what `stop` will do to SESSION, as its record's `outcome` says it."""
    if session.ended_at is not None:
        return "already_ended"
    if session.alive is False:
        return "cleared"
    return "stopped" if session.alive and session.started_by != "start" else "left_running"


def _terminate(session: Session) -> None:
    with suppress(ProcessLookupError):
        os.kill(session.pid, signal.SIGTERM)
        os.kill(session.pid, signal.SIGCONT)
    deadline = time.monotonic() + PATIENCE
    while session.alive:
        if time.monotonic() > deadline:
            raise PccError(
                f"{session.name} (pid {session.pid}) did not end within {PATIENCE} s of SIGTERM. "
                "End it in its terminal, or kill it."
            )
        time.sleep(0.02)
