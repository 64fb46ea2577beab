"""The flag files from which `shell/pcc-segment` draws a prompt's segment without Python.

Beside these it looks at `hook_flags.ASKS`. A flag that cannot be written costs only the segment.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from pcc_common.state import hook_flags
from pcc_common.state.sessions import Session

_CARD = "card"
"""Holds the agent's pid and the session's name."""
_CONFLICTS = "conflicts"
"""A line for each party with which it conflicts: a name, and a folder that goes when it does."""


def describe(session: Session) -> None:
    """Note who SESSION is, and link to its checkout, its origin and its pane's server."""
    links = {"checkout": session.path, "origin": session.origin}
    if session.pane and session.tmux_socket:
        links[f"pane-{session.pane}"] = session.tmux_socket
    with suppress(OSError):
        hook_flags.put(session.id, _CARD, f"{session.pid} {_inert(session.name)}\n")
    for flag, target in links.items():
        with suppress(OSError):
            hook_flags.clear(session.id, flag)
            os.symlink(target, hook_flags.path(session.id, flag))


def note_conflicts(session: Session, parties: Mapping[str, str]) -> None:
    """Note the folders, by name, of those with whom SESSION has an unsettled conflict."""
    # Only the first line of a folder's name could be read back.
    folders = {name: "/" if "\n" in path else path for name, path in parties.items()}
    text = "".join(f"{_inert(name)} {path}\n" for name, path in folders.items())
    with suppress(OSError, UnicodeError):
        if text:
            hook_flags.put(session.id, _CONFLICTS, text)
        else:
            hook_flags.clear(session.id, _CONFLICTS)


def _inert(name: str) -> str:
    """Return NAME without what a prompt or tmux would obey, as a branch's name may hold."""
    return re.sub(r"[^\w./-]", "_", name)
