"""Combine what the two sides added at the same place of a list."""

from collections.abc import Callable
from heapq import merge as merge_sorted
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from pcc_merge.resolver import semantic_clashes, statements
from pcc_merge.resolver.align import common
from pcc_merge.resolver.items import WORD, Item, Slot
from pcc_merge.resolver.language import Order
from pcc_merge.resolver.strategies import BothChangedError, Strategy, UnsettledError

SEQUENCES = (Order.SEQUENCE, Order.ROWS)
# How formatters sort the names in one import: by letter, capitals first, or by kind of name.
NAME_ORDERS: tuple[Callable[[bytes], Any], ...] = (
    lambda name: name.lower().removeprefix(b"type "),
    lambda name: (name != b"self", name),
    lambda name: (name != b"self", not name[:1].islower(), name.isupper(), name),
    lambda name: (not name.isupper(), name[:1].islower(), name.lower()),
)


class Combined(NamedTuple):
    slots: list[Slot]
    strategy: Strategy
    order_guessed: bool = False


def combine(first: list[Slot], second: list[Slot], order: Order) -> Combined:
    """Return the slots of both runs, each run in its own order, and how that was justified."""
    for one_run, other_run in ((first, second), (second, first)):
        # One side may have had to put brackets around the names of an import.
        if one_run and all(slot.item.is_import for slot in other_run):
            if _brackets_an_import(one_run[0].item, b"("):
                names = combine(one_run[1:], other_run, order)
                return names._replace(slots=[one_run[0], *names.slots])
            if _brackets_an_import(one_run[-1].item, b")"):
                names = combine(one_run[:-1], other_run, order)
                return names._replace(slots=[*names.slots, one_run[-1]])
    shared = common(first, second)
    if len(shared) == min(len(first), len(second)):
        return Combined(max(first, second, key=len), Strategy.SUPERSET)
    if order in SEQUENCES and (longer := _containing(first, second)):
        return Combined(longer, Strategy.SUPERSET)
    twins = [first[i].item for i, _ in shared]
    if not all(occurs_once(item, order) for item in twins if item.listed):
        raise UnsettledError("The sides added different versions of the same code.")
    both = {first[i] for i, _ in shared}
    one, other = ([slot.item for slot in run if slot not in both] for run in (first, second))
    strategy, order_guessed = _justify(one, other, order)
    slots: list[Slot] = []
    for (a, b), (c, d) in pairwise([(-1, -1), *shared, (len(first), len(second))]):
        slots += _interleave(first[a + 1 : c], second[b + 1 : d], order) + first[c : c + 1]
    return Combined(slots, strategy, order_guessed)


def _containing(first: list[Slot], second: list[Slot]) -> list[Slot] | None:
    """Return the run of elements that has the other one in it, whole."""
    short, long = (first, second) if len(first) < len(second) else (second, first)
    part, whole = ([slot.item.bare for slot in run] for run in (short, long))
    if not any(whole[at : at + len(part)] == part for at in range(len(whole))):
        return None
    # A record that both wrote is one record. A word or a number may be meant twice.
    items = [slot.item for slot in short]
    if part == whole or any(b"\n" in item.text or semantic_clashes.label(item) for item in items):
        return long
    raise UnsettledError("Both sides added the same element, and it may be meant once or twice.")


def _brackets_an_import(item: Item, bracket: bytes) -> bool:
    owner = item.core.parent
    return item.text == bracket and owner is not None and owner.language.is_import(owner)


def occurs_once(item: Item, order: Order | None) -> bool:
    """Say whether ITEM, added by both sides, is one thing rather than two that look alike."""
    if item.names or item.is_import:
        return True
    return item.listed and order is Order.FREE and any(word[:1].isalpha() for word in item.words)


def _justify(one: list[Item], other: list[Item], order: Order) -> tuple[Strategy, bool]:
    """Return why both runs can be kept, and whether their order is a guess."""
    comments = [[item.core.is_comment for item in run] for run in (one, other)]
    if all(map(any, comments)) and any(map(all, comments)):
        raise UnsettledError("Both sides wrote a comment at the same place.")
    one, other = ([item for item in run if not item.core.is_comment] for run in (one, other))
    items = one + other
    if not all(item.listed for item in items):
        raise BothChangedError
    rows = order is Order.ROWS and not any(item.core.margin.strip() for item in items)
    named = all(item.names or item.core.language.is_placeless(item.core) for item in items)
    if order in (Order.POSITIONS, Order.ROWS) and not rows and not named:
        raise UnsettledError("Both sides added at the same position, and position has meaning.")
    if all(item.is_import for item in items):
        return Strategy.IMPORTS, False
    semantic_clashes.refuse(one, other)
    if order is Order.STEPS:
        guessed = statements.require_independent(one, other)
        steps = all(any(not i.names and not i.is_import for i in run) for run in (one, other))
        return Strategy.STATEMENTS if steps else Strategy.DEFINITIONS, guessed
    language = items[0].core.language
    defines = not language.is_data and any(item.core.type in language.scopes for item in items)
    keyed = all(item.names and item.core.type not in language.repeatable for item in items)
    guessed = (order in SEQUENCES and not keyed) or items[0].core.type == "decorator"
    return Strategy.DEFINITIONS if defines else Strategy.ENTRIES, guessed and bool(one and other)


def _interleave(first: list[Slot], second: list[Slot], order: Order) -> list[Slot]:
    """Put imports before the rest, and keep a sorted list sorted."""
    if not first or not second:
        return first or second
    one, other = ([*takewhile(lambda slot: slot.item.is_import, run)] for run in (first, second))
    if one or other:
        return [*_sorted_or_joined(one, other), *_joined(first[len(one) :], second[len(other) :])]
    if order is Order.FREE and all(_among_sorted(run[0].item) for run in (first, second)):
        return _sorted_or_joined(first, second)
    if order in SEQUENCES and all(_among_sorted(run[0].item) for run in (first, second)):
        first, second = sorted((first, second), key=lambda run: _sort_key(run[0].item))
    return _joined(first, second)


def _joined(first: list[Slot], second: list[Slot]) -> list[Slot]:
    if first and second:
        opens = [
            any(s.item.core.language.opens_section(s.item.core) for s in run)
            for run in (first, second)
        ]
        if all(opens):
            raise UnsettledError("Both sides began a new section at the same place.")
        if any(opens):
            return second + first if opens[0] else first + second
        last, following = first[-1].item.core, second[0].item.core
        if last.language.precedes(following, last):
            return second + first
    return first + second


def _sorted_or_joined(first: list[Slot], second: list[Slot]) -> list[Slot]:
    if not first or not second:
        return first or second
    # A run that opens a paragraph must not come between the other run and its own paragraph.
    opens = [run[0].item.gap.count(b"\n") > 1 for run in (first, second)]
    if opens[0] != opens[1]:
        return second + first if opens[0] else first + second
    # The names within one import or export have no order to keep but the alphabet's.
    parent = first[0].item.core.parent
    within = parent is not None and Item(parent, listed=True).is_import
    if within:
        lists = [[item.core.text for item in run[0].item.siblings()] for run in (first, second)]
        fitting = (k for k in NAME_ORDERS if all(names == sorted(names, key=k) for names in lists))
        key = next(fitting, NAME_ORDERS[0])
        return [*merge_sorted(first, second, key=lambda slot: key(slot.item.core.text))]
    if all(_is_sorted([slot.item for slot in run]) for run in (first, second)):
        return [*merge_sorted(first, second, key=lambda slot: _sort_key(slot.item))]
    return first + second


def _among_sorted(item: Item) -> bool:
    items = item.siblings()
    # Fewer may well be sorted by chance.
    strays = sum(_sort_key(a) > _sort_key(b) for a, b in pairwise(items))
    return len(items) > 3 and strays <= len(items) // 6


def _is_sorted(items: list[Item]) -> bool:
    return all(_sort_key(a) <= _sort_key(b) for a, b in pairwise(items))


def _sort_key(item: Item) -> tuple[bool, list[bytes]]:
    text = item.core.text
    # Python's `from` imports follow the plain ones, and JavaScript's sort by their module.
    module = item.core.field("source") or item.core.field("path") if item.is_import else None
    return text.startswith(b"from "), WORD.findall((module.text if module else text).lower())
