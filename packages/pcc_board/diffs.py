"""Patches as numbered lines, in pages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pcc_board import images
from pcc_common.output import Record

_HUNK = re.compile(r"@@ -([0-9]+)(?:,[0-9]+)? \+([0-9]+)")
_FILE_LINES = 1500
_PAGE_LINES = 6000
_LINE_WIDTH = 100


class Line(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    text: str


class File(NamedTuple):
    number: int
    record: Record

    @property
    def name(self) -> str:
        """Its path as a page can write it, which must be UTF-8."""
        return str(self.record["path"]).encode(errors="replace").decode()

    @property
    def length(self) -> int:
        """About how many lines it takes on a screen."""
        patch: str = self.record["patch"]
        is_binary = self.record["added"] is None
        return 20 if is_binary else max(patch.count("\n"), len(patch) // _LINE_WIDTH)

    @property
    def lines(self) -> list[Line]:
        return list(_lines(self.record["patch"]))

    @property
    def images(self) -> dict[str, str]:
        return images.addresses(self.record)


class Page(NamedTuple):
    files: list[File]
    """Those of every page."""
    shown: list[File]
    number: int
    last_number: int
    previous: File | None
    """The first file of the page before."""
    next: File | None
    unknown: str | None
    """A file that was asked for and is not among the changes."""


def page(records: list[Record], path: str | None) -> Page:
    """Return the page of a diff that holds the file PATH, or else its first page."""
    files = [File(number, record) for number, record in enumerate(records, 1)]
    pages = _split(files) or [[]]
    holding = [at for at, them in enumerate(pages) if any(file.name == path for file in them)]
    at = holding[0] if holding else 0
    previous = pages[at - 1][0] if at else None
    following = pages[at + 1][0] if at + 1 < len(pages) else None
    unknown = None if holding else path
    return Page(files, pages[at], at + 1, len(pages), previous, following, unknown)


def _split(files: list[File]) -> list[list[File]]:
    """Fill pages with FILES. Each long one, such as a lock file, gets a page after the others."""
    pages: list[list[File]] = []
    long, room = [], -1
    for file in files:
        if (length := file.length) > _FILE_LINES:
            long.append([file])
            continue
        if length > room:
            pages.append([])
            room = _PAGE_LINES
        pages[-1].append(file)
        room -= length
    return pages + long


def _lines(patch: str) -> Iterator[Line]:
    old = new = 0
    in_hunk = False
    # Not splitlines: git ends a line at a newline alone.
    for line in patch.split("\n"):
        text = line[1:].removesuffix("\r")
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
