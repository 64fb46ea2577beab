"""Flag files: how `hooks/pcc-hook` decides, in sh, whether a hook needs Python at all.

A live session has the folder $PCC_HOME/run/<id>, and `pid-<pid>` there links an agent's pid to it.
"""

import os
from contextlib import suppress

from pcc_common import places

BEAT = "beat"
"""Touched after each tool call. Its time says when the agent last acted, and nothing more."""
INBOX = "inbox"
"""There may be unread events."""
RESTING = "resting"
"""The session is not marked as working, so its next tool call must mark it."""


def path(session_id: str, *flag: str) -> str:
    return places.home("run", session_id, *flag)


def put(session_id: str, flag: str) -> None:
    with suppress(FileNotFoundError), open(path(session_id, flag), "w"):
        pass


def clear(session_id: str, flag: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path(session_id, flag))


def since(session_id: str, flag: str) -> float | None:
    try:
        return os.stat(path(session_id, flag)).st_mtime
    except FileNotFoundError:
        return None


def session_of(pid: str) -> str | None:
    """The id of the session that an agent's process was linked to when it started."""
    try:
        return os.readlink(places.home("run", f"pid-{pid}"))
    except OSError:
        return None
