"""What became of each of git's conflicts, and where that lies in the merged file."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pcc_merge.resolver.strategies import EXPLANATIONS, Strategy

Span = tuple[int, int]
GUESS = " Their order is a guess: check it."


class Outcome(NamedTuple):
    text: bytes | None
    strategy: Strategy
    explanation: str
    order_guessed: bool = False


class Merged(NamedTuple):
    """A file that was merged whole, which may have changed lines that git had merged."""

    content: bytes
    strategy: Strategy
    guesses: Sequence[int] = ()  # the offsets of what was put in order by a guess


def settled(text: bytes, strategy: Strategy, *, order_guessed: bool = False) -> Outcome:
    return Outcome(text, strategy, EXPLANATIONS[strategy] + GUESS * order_guessed, order_guessed)


def unsettled(reason: object) -> Outcome:
    return Outcome(None, Strategy.MANUAL, str(reason))


def exact_spans(text: bytes, clean: Sequence[bytes]) -> list[Span] | None:
    """Return what lies between git's CLEAN parts in TEXT, or None if it lacks one of them."""
    start, stop = len(clean[0]), len(text) - len(clean[-1])
    if not text.startswith(clean[0]) or not text.endswith(clean[-1]) or start > stop:
        return None
    spans = []
    for part in clean[1:-1]:
        end = start if text.startswith(part, start) else text.find(b"\n" + part, start, stop) + 1
        if end < start or end + len(part) > stop or not text.startswith(part, end):
            return None
        spans.append((start, end))
        start = end + len(part)
    return [*spans, (start, stop)]


def nearest_spans(text: bytes, clean: Sequence[bytes]) -> list[Span]:
    """Return where each conflict came to lie in TEXT, going by the lines around it."""
    if spans := exact_spans(text, clean):
        return spans
    spans, at = [], 0
    for before, after in pairwise(clean):
        lead = b"".join(before.splitlines(keepends=True)[-3:])
        tail = b"".join(after.splitlines(keepends=True)[:3])
        found = text.find(lead, at)
        start = at if found < 0 else found + len(lead)
        at = max(start, text.find(tail, start)) if tail else len(text)
        spans.append((start, at))
    return spans
