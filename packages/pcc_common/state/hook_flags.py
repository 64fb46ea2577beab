"""Flag files: how `hooks/pcc-hook` decides, in sh, whether a hook needs Python at all.

A live session has the folder $PCC_HOME/run/<id>. Links beside it, `pid-<pid>` and
`conversation-<id>`, lead an agent's hooks there. A member of the session's team has a folder of its
own inside, `member-<pid>`, which can stand wherever a session's id is asked for here.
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
ACTIVITY = "activity"
"""Holds what this process last said that it was doing. Without it, nothing is known."""
ASKS = "asks"
"""There while the session needs its person. Holds what for."""
VOICE = "voice"
"""Holds the path of the copy of `pcc-hook` that serves this process."""
SHELL = "shell"
"""A shell call has run, and what it changed has not yet been claimed."""
UNBRIEFED = "unbriefed"
"""The agent could not be briefed when it started, so its next prompt must do that."""
HOST = "host"
"""A link to the session whose agent also works here, in a worktree that it made for itself."""
DAEMON = "daemon"
"""The session's process serves other sessions too."""
SUPERVISED = "supervised"
"""A supervisor starts its turns, and so it wakes the agent."""
EXCLUSIVE = "exclusive"
"""Beside the sessions' folders: there may be an exclusive claim in some repository."""


def path(session_id: str, *flag: str) -> str:
    return places.home("run", session_id, *flag)


def put(session_id: str, flag: str, content: str = "") -> None:
    with suppress(FileNotFoundError), open(path(session_id, flag), "w") as file:
        file.write(content)


def read(session_id: str, flag: str) -> str | None:
    with suppress(FileNotFoundError), open(path(session_id, flag)) as file:
        return file.read()
    return None


def clear(session_id: str, flag: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path(session_id, flag))


def since(session_id: str, flag: str) -> float | None:
    try:
        return os.stat(path(session_id, flag)).st_mtime
    except FileNotFoundError:
        return None


def folder_of(link: str) -> str | None:
    """Return the folder that LINK was pointed at when its agent started."""
    try:
        return os.readlink(path(link))
    except (OSError, ValueError):
        return None


def session_of(link: str) -> str | None:
    """Return the id of the session that LINK leads to."""
    folder = folder_of(link)
    return folder and folder.partition("/")[0]


def host_of(session_id: str) -> str | None:
    """Return the id of the session whose agent SESSION_ID only stands for. See `HOST`."""
    folder = folder_of(f"{session_id}/{HOST}")
    return folder and os.path.basename(folder)
