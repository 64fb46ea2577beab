"""Merge what has no syntax of its own by whole lines: comments, docstrings, a macro's list."""

from collections.abc import Callable
from itertools import pairwise

from pcc_merge.resolver.align import common
from pcc_merge.resolver.items import WORD
from pcc_merge.resolver.strategies import UnsettledError

Lines = list[bytes]
Edit = tuple[int, int, Lines]


def prose(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    merged = _merge(base, ours, theirs, _say_different_things)
    if merged is None:
        raise UnsettledError("Both sides rewrote the same lines of a comment or docstring.")
    return merged


def rows(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    return _merge(base, ours, theirs, _are_whole_rows)


def _merge(
    base: bytes, ours: bytes, theirs: bytes, both_fit: Callable[[Lines, Lines], bool]
) -> bytes | None:
    """Apply both sides' edits. Unlike git, accept edits that touch but do not overlap."""
    lines = base.split(b"\n")
    edits = _edits(lines, ours.split(b"\n"))
    edits += [edit for edit in _edits(lines, theirs.split(b"\n")) if edit not in edits]
    edits.sort(key=lambda edit: edit[:2])
    for (start, end, new), (next_start, next_end, next_new) in pairwise(edits):
        repeats = end == next_start and any(map(WORD.search, {*new} & {*next_new}))
        if next_start < end or repeats or (start == next_end and not both_fit(new, next_new)):
            return None
    for start, end, new in reversed(edits):
        lines[start:end] = new
    return b"\n".join(lines)


def _say_different_things(one: Lines, other: Lines) -> bool:
    words, others = (set(WORD.findall(b" ".join(lines))) for lines in (one, other))
    return 2 * len(words & others) <= min(len(words), len(others))


def _are_whole_rows(one: Lines, other: Lines) -> bool:
    return all(lines[-1].rstrip().endswith(b",") for lines in (one, other))


def _edits(base: Lines, side: Lines) -> list[Edit]:
    kept = [(-1, -1), *common(base, side), (len(base), len(side))]
    return [
        (a + 1, c, side[b + 1 : d]) for (a, b), (c, d) in pairwise(kept) if c - a > 1 or d - b > 1
    ]
