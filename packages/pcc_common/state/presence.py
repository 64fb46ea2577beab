"""Whether the remote agent that last used a box is still there.

An agent's file in presence/ holds its last word, and a link for each box leads to it.
"""

import os
import time

from pcc_common import places

PRESENT, LEFT, SILENT = "present", "left", "silent"
SILENT_AFTER = 180


def of(box_id: str) -> str | None:
    try:
        with open(places.home("presence", box_id)) as file:
            word, heard_at = file.read(), os.fstat(file.fileno()).st_mtime
    except FileNotFoundError:
        return None
    if word == LEFT:
        return LEFT
    return SILENT if time.time() - heard_at > SILENT_AFTER else PRESENT
