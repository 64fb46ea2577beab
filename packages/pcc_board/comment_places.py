"""Where a comment's line is now, after the agent has gone on editing."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pcc_common.output import Record
from pcc_common.vcs import git

OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PLACE = re.compile(r"(.+):(-?[1-9][0-9]{0,8})", re.S)
_HUNK = re.compile(r"^@@ -([0-9]+)(?:,([0-9]+))? \+[0-9]+(?:,([0-9]+))? @@", re.M)


class Place(NamedTuple):
    place: str
    """`PATH:LINE`. A removed line has a negative number."""
    is_outdated: bool = False
    blob: str | None = None
    """The version of the file in which the line has that number."""


def follow(repo: str, changed: list[Record], seen: Sequence[tuple[str, str]]) -> list[Place]:
    """Find in the diff CHANGED each place that was SEEN, with the blob that its file then was."""
    files = {file["old_path"]: file for file in changed} | {file["path"]: file for file in changed}

    @cache
    def patch(old: str, new: str) -> str | None:
        flags = ("--unified=0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--text")
        return "" if old == new else git.ask(repo, "diff", *flags, old, new)

    def now(place: str, blob: str) -> Place:
        if not (found := _PLACE.fullmatch(place)) or not OBJECT_ID.fullmatch(blob):
            return Place(place)
        sign, side = ("-", "old_blob") if found[2].startswith("-") else ("", "new_blob")
        # A new file that is moved has no old path.
        file = files.get(found[1]) or next((f for f in changed if f[side] == blob), {})
        edits = patch(blob, file[side]) if file.get(side) else None
        if edits is None or not (line := _moved(abs(int(found[2])), edits)):
            return Place(place, is_outdated=True)
        return Place(f"{file['path']}:{sign}{line}", blob=file[side])

    return [now(*one) for one in seen]


def _moved(line: int, patch: str) -> int | None:
    """Return LINE's number after a PATCH without context, or None if that changes the line."""
    shift = 0
    for hunk in _HUNK.finditer(patch):
        start, removed, added = (int(number) for number in hunk.groups("1"))
        if start <= line < start + removed:
            return None
        # An insertion names the line that it comes after.
        if start < line:
            shift += added - removed
    return line + shift
