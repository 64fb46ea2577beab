"""Choosing an agent that waits, and putting its pane in front of the user."""

import os
from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import hook_flags, sessions
from pcc_common.state.sessions import IDLE, NEEDS_YOU, Session
from pcc_common.tmux import panes
from pcc_common.tmux.panes import Pane, Unreachable
from pcc_session.reaching import windows
from pcc_session.registry import activity


def longest_waiting(caller: Caller) -> Session | None:
    """Return who has needed an answer for longest, here or else elsewhere; else who is idle here.

    One that can be jumped to comes before one that cannot.
    """
    here = caller.repo.key if caller.in_repository else None
    own = Pane(panes.current_socket() or "", os.environ.get("TMUX_PANE", ""))
    waiting = []
    for found in sessions.unended(caller.db):
        if not found.alive or hook_flags.host_of(found.id):
            continue
        session = activity.refreshed(caller.db, found)
        is_idle, is_away = session.activity == IDLE, here not in (None, session.repo)
        if session.activity == NEEDS_YOU or (is_idle and not is_away and session.pane):
            rank = (not session.pane, is_idle, is_away, session.activity_since)
            if (session.tmux_socket, session.pane) != own:
                waiting.append((rank, session))
    return min(waiting, key=lambda pair: pair[0])[1] if waiting else None


def pane_of(session: Session) -> Pane:
    """Return the agent's pane, or the one that was kept to show why it failed."""
    try:
        return panes.of(session)
    except Unreachable:
        if pane := windows.left_by(session):
            return pane
        raise


def jump(pane: Pane) -> bool:
    """Show PANE, and return whether anybody sees it. On a terminal outside its server, attach."""
    pane.tmux("select-window", "-t", pane.id, ";", "select-pane", "-t", pane.id)
    if panes.current_socket() == pane.socket:
        with suppress(PccError):  # No client is attached.
            pane.tmux("switch-client", "-t", pane.id)
    elif os.isatty(0) and os.isatty(1):
        os.environ.pop("TMUX", None)
        os.execvp("tmux", ["tmux", "-S", pane.socket, "attach-session", "-t", pane.id])
    return pane.show("#{session_attached}") != "0"
