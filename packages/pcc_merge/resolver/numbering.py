"""Notice that both sides gave a new entry the next number of a series, whatever it is called."""

import re
from collections.abc import Sequence
from itertools import pairwise

from pcc_merge.resolver.strategies import UnsettledError

# A whole number that is no part of a word or a version, and the field or sign before it.
_NUMBER = re.compile(
    rb"""(?:\b([A-Za-z_]\w*)["']?[ \t]*[:=(][ \t]*["']?(?:[A-Za-z]{1,8}[-_]?)?"""
    rb"""|(<<) *|(?<![\w.:-])[vV]?)"""
    rb"""(0[xX][\da-fA-F]{1,15}|\d{1,18})(?![\d.]|[-:]\d|[a-zA-Z]{3})"""
)
MOST_ENTRIES, MOST_BYTES = 200, 2000

Field = tuple[bytes, int]


def refuse_shared(
    one: Sequence[bytes],
    other: Sequence[bytes],
    earlier: Sequence[bytes],
    *,
    among_keys: bool = False,
) -> None:
    """Refuse a number that both sides use in a field by which the EARLIER entries are numbered.

    AMONG_KEYS, as in a table of settings, equal values are common, and a series must be plain.
    """
    mine, yours = ({*(n for text in run for n in _numbers(text).items())} for run in (one, other))
    shared = sorted(mine & yours)
    before = [_numbers(text) for text in earlier[-MOST_ENTRIES:]] if shared else []
    for field, number in shared:
        series = [numbers[field] for numbers in before if field in numbers]
        if among_keys:
            rises = len(series) > 1 and all(a < b for a, b in pairwise([*series, number]))
            is_next = rises or series[-1:] == [number - 1]
        elif series:
            is_next = len({*series, number}) > len(series) >= len(before) / 2
        else:
            is_next = not before and number <= 1
        if is_next:
            raise UnsettledError(f"Both sides added an entry with the number {number}.")


def _numbers(text: bytes) -> dict[Field, int]:
    """Return the numbers in TEXT, each by its field and by how often that field came before."""
    found: dict[Field, int] = {}
    for field, shift, digits in _NUMBER.findall(text[:MOST_BYTES]):
        name = field or shift
        count = sum(known == name for known, _ in found)
        found[name, count] = int(digits, 16 if digits[1:2] in (b"x", b"X") else 10)
    return found
