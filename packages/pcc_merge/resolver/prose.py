"""Merge a comment or docstring by whole lines."""

from itertools import pairwise

from pcc_merge.resolver.align import common
from pcc_merge.resolver.strategies import UnsettledError

Edit = tuple[int, int, list[bytes]]


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Apply both sides' edits. Unlike git, accept edits that touch but do not overlap."""
    lines = base.split(b"\n")
    edits = _edits(lines, ours.split(b"\n"))
    edits += [edit for edit in _edits(lines, theirs.split(b"\n")) if edit not in edits]
    edits.sort()
    for (start, end, new), (next_start, next_end, next_new) in pairwise(edits):
        repeats = end == next_start and any(line.strip(b" \t\r*") for line in {*new} & {*next_new})
        if next_start < end or start == next_end or repeats:
            raise UnsettledError("Both sides rewrote the same lines of a comment or docstring.")
    for start, end, new in reversed(edits):
        lines[start:end] = new
    return b"\n".join(lines)


def _edits(base: list[bytes], side: list[bytes]) -> list[Edit]:
    kept = [(-1, -1), *common(base, side), (len(base), len(side))]
    return [
        (a + 1, c, side[b + 1 : d]) for (a, b), (c, d) in pairwise(kept) if c - a > 1 or d - b > 1
    ]
