"""Telling a hunk that was undone from one that was edited, moved or reformatted.

A hunk is undone when all the lines that it added are gone, and all that it removed are back.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

_WORD = re.compile(rb"[\w\x80-\xff]+")
_HEADER = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_KEY = re.compile(rb"[^=:]+[=:]")

Lines = Counter[bytes]


class Hunk(NamedTuple):
    removed: tuple[bytes, ...]
    added: tuple[bytes, ...]
    above: bytes
    below: bytes
    """Its neighbouring lines, which are empty at the ends of the file."""


def hunks_in(patch: str, old: bytes, new: bytes) -> list[Hunk]:
    """Read the hunks of a PATCH from OLD to NEW that has no lines of context."""
    old_lines, new_lines, hunks = old.split(b"\n"), new.split(b"\n"), []
    for header in _HEADER.finditer(patch):
        was, now = _span(header[1], header[2]), _span(header[3], header[4])
        above = next(_significant(reversed(old_lines[: was.start])), b"")
        below = next(_significant(old_lines[was.stop :]), b"")
        removed, added = tuple(_significant(old_lines[was])), tuple(_significant(new_lines[now]))
        if removed or added:
            hunks.append(Hunk(removed, added, above, below))
    return hunks


class FileLines:
    """A file's lines when the workspace began, in the target, and with the work."""

    def __init__(self, began: bytes, before: bytes, after: bytes) -> None:
        self.began, self.before, now = counted(began), counted(before), counted(after)
        self.gone, self.back = self.before - now, now - self.before
        self._after = b"\n".join((b"", b"", *_significant(after.split(b"\n")), b"", b""))

    def may_restore(self, version: bytes) -> bool:
        """Whether the work brings the file any nearer to an earlier VERSION."""
        lines = counted(version)
        return bool((self.before - lines) & self.gone or (lines - self.before) & self.back)

    def undoes(self, hunk: Hunk, hunks: list[Hunk], written: Callable[[], Lines]) -> bool:
        """Whether the work undoes one of a change's HUNKS. WRITTEN gives its lines in all files."""
        added, removed = _net([hunk])
        is_news = added & (self.before - self.began) or removed & (self.began - self.before)
        # A common line, such as `return x`, may stay because the work has written it too.
        rare = Counter({line: count for line, count in added.items() if self.before[line] <= count})
        if not (is_news and removed <= self.back and (rare or added) <= self.gone):
            return False
        if added and removed:
            return True
        # One line of a larger change, such as an import, may well go in the course of an edit.
        all_added, all_removed = _net(hunks)
        is_whole = all_added <= self.gone and all_removed <= self.back
        if (added + removed).total() == 1 and not is_whole:
            return False
        if removed:
            return self._has(hunk.above, *hunk.removed) or self._has(*hunk.removed, hunk.below)
        is_replaced = not self._has(hunk.above, hunk.below)
        is_edited = is_replaced and _is_edited(added, self.back & written())
        return not (is_edited or is_moved(added, written()))

    def _has(self, *lines: bytes) -> bool:
        return b"\n".join((b"", *lines, b"")) in self._after


def counted(content: bytes) -> Lines:
    return Counter(_significant(content.split(b"\n")))


def mostly(part: Counter[bytes], whole: Counter[bytes]) -> bool:
    return 2 * (part & whole).total() > part.total()


def is_moved(lines: Lines, written: Lines) -> bool:
    return 3 * (lines & written).total() > 2 * lines.total()


def _net(hunks: list[Hunk]) -> tuple[Lines, Lines]:
    """Return the lines that HUNKS add, and those that they remove."""
    added = Counter(line for hunk in hunks for line in hunk.added)
    removed = Counter(line for hunk in hunks for line in hunk.removed)
    return added - removed, removed - added


def _span(start: str, count: str | None) -> slice:
    length = int(count or 1)
    first = int(start) - bool(length)
    return slice(first, first + length)


def _significant(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the lines that have a word, without their spacing or a final comma."""
    return (b" ".join(line.split()).rstrip(b",") for line in lines if _WORD.search(line))


def _is_edited(old: Lines, new: Lines) -> bool:
    """Whether NEW has most of the words of OLD, or gives OLD's one setting another value."""
    words = [Counter(_WORD.findall(b" ".join(lines.elements()))) for lines in (old, new)]
    key = _KEY.match(next(iter(old))) if old.total() == 1 else None
    return mostly(*words) or bool(key and any(line.startswith(key[0]) for line in new))
