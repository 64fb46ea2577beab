"""Merge what has no syntax of its own by whole lines: comments, paragraphs, a macro's list."""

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


def example(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge a document's block of code, in which each line stands for itself."""
    return _merge(base, ours, theirs, _say_different_things)


def paragraph(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge a paragraph if the edits are apart, or if it is a list with no bullets."""
    texts = [text.splitlines() for text in (base, ours, theirs)]
    is_list = len(texts[0]) > 2 and all(
        len(line.split()) < 5 and not line.rstrip().endswith((b".", b",", b"?", b"!"))
        for lines in texts
        for line in lines
    )
    return _merge(base, ours, theirs, lambda *_: True) if is_list else apart(base, ours, theirs)


def apart(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge edits that have an unchanged line between them, as git does."""
    return _merge(base, ours, theirs, None)


def edits(base: Lines, side: Lines) -> list[Edit]:
    kept = [(-1, -1), *common(base, side), (len(base), len(side))]
    return [
        (a + 1, c, side[b + 1 : d]) for (a, b), (c, d) in pairwise(kept) if c - a > 1 or d - b > 1
    ]


def applied(lines: Lines, changes: list[Edit]) -> bytes | None:
    """Return LINES with the CHANGES made, or None if two of them overlap."""
    changes = sorted(changes, key=lambda edit: edit[:2])
    if any(start < end for (_, end, _), (start, _, _) in pairwise(changes)):
        return None
    lines = lines.copy()
    for start, end, new in reversed(changes):
        lines[start:end] = new
    return b"\n".join(lines)


def _merge(
    base: bytes, ours: bytes, theirs: bytes, both_fit: Callable[[Lines, Lines], bool] | None
) -> bytes | None:
    """Apply both sides' edits. With BOTH_FIT, accept edits that touch but do not overlap."""
    lines = base.split(b"\n")
    changes = edits(lines, ours.split(b"\n"))
    changes += [edit for edit in edits(lines, theirs.split(b"\n")) if edit not in changes]
    changes.sort(key=lambda edit: edit[:2])
    for (start, end, new), (next_start, next_end, next_new) in pairwise(changes):
        if end == next_start and (
            not both_fit
            or any(map(WORD.search, {*new} & {*next_new}))
            or (start == next_end and not both_fit(new, next_new))
        ):
            return None
    return applied(lines, changes)


def _say_different_things(one: Lines, other: Lines) -> bool:
    words, others = (set(WORD.findall(b" ".join(lines))) for lines in (one, other))
    return 2 * len(words & others) <= min(len(words), len(others))


def _are_whole_rows(one: Lines, other: Lines) -> bool:
    return all(lines[-1].rstrip().endswith(b",") for lines in (one, other))
