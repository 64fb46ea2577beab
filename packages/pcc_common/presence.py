"""Whether the remote agent that last used a box is still there.

An agent's file in presence/ holds its last word, and a link for each box leads to it.
"""

import os
import time
from contextlib import suppress

from pcc_common import places

PRESENT, LEFT, SILENT = "present", "left", "silent"
SILENT_AFTER = 180
KEPT = 30 * 86400


def of(box_id: str) -> str | None:
    try:
        with open(places.home("presence", box_id)) as file:
            word, heard_at = file.read(), os.fstat(file.fileno()).st_mtime
    except FileNotFoundError:
        return None
    if word == LEFT:
        return LEFT
    return SILENT if time.time() - heard_at > SILENT_AFTER else PRESENT


def attach(box_id: str, agent: str) -> None:
    """AGENT, which must do as a file's name, is using the box now."""
    link = os.path.join(places.folder("presence"), box_id)
    with open(places.home("presence", agent), "w") as file:
        file.write(PRESENT)
    os.symlink(agent, scratch := f"{link}.{os.urandom(4).hex()}")
    os.replace(scratch, link)


def report(agent: str, word: str) -> None:
    """Nothing is stored for an agent that has used no box."""
    with suppress(FileNotFoundError), open(places.home("presence", agent), "r+") as file:
        file.write(word)
        file.truncate()


def prune() -> None:
    for entry in os.scandir(places.folder("presence")):
        with suppress(FileNotFoundError):
            if not os.path.exists(entry) or os.stat(entry).st_mtime < time.time() - KEPT:
                os.unlink(entry)
