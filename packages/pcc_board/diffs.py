"""Patches as numbered lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pcc_common.output import Record

_HUNK = re.compile(r"@@ -([0-9]+)(?:,[0-9]+)? \+([0-9]+)")
_FILE_LINES = 1500
_PAGE_LINES = 6000
_LINE_LENGTH = 2000


class Line(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    text: str


class File(NamedTuple):
    record: Record
    lines: list[Line] | None
    """None if it is too long to stand among the others."""


def of(records: list[Record], *, only: str | None = None) -> list[File]:
    """Turn diff records into files to show. With ONLY, that file alone is shown, however long."""
    if only is not None:
        return [File(r, list(_lines(r["patch"]))) for r in records if r["path"] == only]
    room, files = _PAGE_LINES, []
    for record in records:
        length = 0 if record["added"] is None else record["patch"].count("\n")
        fits = length <= min(room, _FILE_LINES)
        files.append(File(record, list(_lines(record["patch"])) if fits else None))
        room -= length * fits
    return files


def _lines(patch: str) -> Iterator[Line]:
    old = new = 0
    in_hunk = False
    # Not splitlines: git ends a line at a newline alone.
    for line in patch.split("\n"):
        text = line[1:_LINE_LENGTH].removesuffix("\r") + "…" * (len(line) > _LINE_LENGTH)
        if start := _HUNK.match(line):
            old, new, in_hunk = int(start[1]), int(start[2]), True
            yield Line("hunk", None, None, line)
        elif not in_hunk or line.startswith("diff --git "):
            in_hunk = False
            if line.startswith(("old mode ", "new mode ")):
                yield Line("hunk", None, None, line)
        elif line.startswith("\\"):
            yield Line("hunk", None, None, line)
        elif line.startswith("+"):
            yield Line("add", None, new, text)
            new += 1
        elif line.startswith("-"):
            yield Line("del", old, None, text)
            old += 1
        else:
            yield Line("same", old, new, text)
            old, new = old + 1, new + 1
