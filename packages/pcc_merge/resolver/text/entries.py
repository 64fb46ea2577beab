"""A text as a tree of entries, each of whole lines, and what a format says about them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pcc_merge.resolver.strategies import Strategy, UnsettledError

_WORD = re.compile(rb"[\w\x80-\xff]+")


class Entry:
    """A heading, a list item, a paragraph or a line, with the entries that it holds."""

    def __init__(self, kind: str, text: bytes, key: Hashable = None, level: int = 0) -> None:
        self.kind = kind
        self.text = text  # its own lines, without those of its children
        self.key = key  # what it is known by, if it stays the same entry when its text changes
        self.level = level  # of a heading, or the indent of anything else
        self.gap = b""  # the blank lines before it
        self.children: list[Entry] = []
        self.parent: Entry | None = None
        # Its neighbours in the file, whatever their depth.
        self.previous: Entry | None = None
        self.next: Entry | None = None

    @cached_property
    def plain(self) -> bytes:
        """Its own text, without the layout that has no meaning."""
        if self.kind == "table":
            return b"".join(self.text.split()).replace(b"-", b"")
        return self.text if self.kind in ("code", "record") else b" ".join(self.text.split())

    @cached_property
    def whole(self) -> bytes:
        return b"\n".join([self.plain, *(child.whole for child in self.children)])

    @cached_property
    def words(self) -> set[bytes]:
        return set(_WORD.findall(self.whole.lower()))

    @property
    def identity(self) -> Hashable:
        return self.kind, self.plain if self.key is None else self.key

    @property
    def title(self) -> str:
        return self.text.strip().splitlines()[0][:60].decode(errors="replace")

    def adopt(self, child: Entry) -> None:
        child.parent = self
        self.children.append(child)

    def descendants(self) -> Iterator[Entry]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def link(self) -> None:
        """Tell each entry below this one its neighbours in the file."""
        for entry, following in pairwise(self.descendants()):
            entry.next, following.previous = following, entry


class Slot(NamedTuple):
    """One entry of the result, as each version has it."""

    base: Entry | None
    ours: Entry | None
    theirs: Entry | None

    @property
    def entry(self) -> Entry:
        entry = self.ours or self.theirs
        assert entry
        return entry


class Format:
    """The rules of one kind of file. These defaults suit a set of lines."""

    strategy = Strategy.LINES
    # Whether entries that both sides put in the place of the same one can all be kept.
    keeps_replacements = False

    def parse(self, lines: Sequence[bytes]) -> Entry:
        """Return the root of a tree that holds every line that is not blank."""
        raise NotImplementedError

    def second_reading(self) -> Format | None:
        """Return other rules to try if these settle nothing."""
        return None

    def tidied(self, content: bytes, result: Entry, ours: Entry, theirs: Entry) -> bytes:
        """Return CONTENT, the text of RESULT, with its white space put right."""
        return content

    def occurs_once(self, entry: Entry) -> bool:
        """Say whether ENTRY, added by both sides, is one thing wherever each put it."""
        return entry.kind != "comment"

    def may_become(self, old: Entry, new: Entry) -> bool:
        """Say whether NEW can be an edit of OLD, although it is known by something else."""
        return old.key is None and new.key is None

    def outlives_removal(self, entry: Entry) -> bool:
        """Say whether ENTRY stays for what one side added to it, when the other took it away."""
        return False

    def is_placeholder(self, entry: Entry) -> bool:
        """Say whether ENTRY only keeps a place for the first real one."""
        return False

    def merge_text(self, base: Entry, ours: Entry, theirs: Entry) -> bytes:
        """Merge the own lines of an entry that both sides changed."""
        raise UnsettledError(f'Both sides changed "{base.title}", differently.')

    def check_additions(self, one: list[Entry], other: list[Entry], old: list[Entry]) -> bool:
        """Refuse additions at one place of OLD that clash. Return whether their order counts."""
        if all(entry.kind == "comment" for entry in one + other):
            raise UnsettledError("Both sides wrote a comment at the same place.")
        return False

    def check_orphan(self, entry: Entry) -> None:
        """Refuse ENTRY if it needs its neighbours, which the other side removed."""

    def rank(self, entry: Entry) -> tuple[int, ...]:
        """Return what puts additions at one place in order, the lowest first."""
        return (int(entry.kind == "end"), int(entry.kind == "section"))

    def sort_key(self, entry: Entry) -> Sequence[object]:
        """Return what a sorted list of such entries is sorted by."""
        return [entry.plain.lower()]

    def flaws(self, root: Entry) -> Iterator[str]:
        """Yield what is wrong with a file. A result may have only the flaws of its sides."""
        return iter(())


def similarity(one: Entry, other: Entry) -> float:
    total = len(one.words) + len(other.words)
    return 2 * len(one.words & other.words) / total if total else 0.0
