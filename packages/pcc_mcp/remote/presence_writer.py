"""Writing the files that `pcc_common.presence` reads."""

import os
import time
from contextlib import suppress

from pcc_common import places
from pcc_common.state import presence

KEPT = 30 * 86400


def attach(box_id: str, agent: str) -> None:
    """Record that AGENT, which must be usable as a file's name, is using the box now."""
    link = os.path.join(places.folder("presence"), box_id)
    with open(places.home("presence", agent), "w") as file:
        file.write(presence.PRESENT)
    os.symlink(agent, scratch := f"{link}.{os.urandom(4).hex()}")
    os.replace(scratch, link)


def report(agent: str, word: str) -> None:
    """Record an agent's heartbeat or departure. Nothing is stored for one that has used no box."""
    with suppress(FileNotFoundError), open(places.home("presence", agent), "r+") as file:
        file.write(word)
        file.truncate()


def prune() -> None:
    for entry in os.scandir(places.folder("presence")):
        with suppress(FileNotFoundError):
            if not os.path.exists(entry) or os.stat(entry).st_mtime < time.time() - KEPT:
                os.unlink(entry)
