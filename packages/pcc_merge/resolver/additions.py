"""Combine what the two sides added at the same place of a list."""

from collections.abc import Iterable
from heapq import merge as merge_sorted
from itertools import pairwise, takewhile

from pcc_merge.resolver import semantic_clashes
from pcc_merge.resolver.align import common
from pcc_merge.resolver.items import WORD, Item, Slot
from pcc_merge.resolver.language import Order
from pcc_merge.resolver.strategies import BothChangedError, Strategy, UnsettledError


def combine(first: list[Slot], second: list[Slot], order: Order) -> tuple[list[Slot], Strategy]:
    """Return the slots of both runs, each run in its own order, and how that was justified."""
    for one_run, other_run in ((first, second), (second, first)):
        # One side may have had to put brackets around the names of an import.
        if one_run and all(slot.item.is_import for slot in other_run):
            if _brackets_an_import(one_run[0].item, b"("):
                names, how = combine(one_run[1:], other_run, order)
                return [one_run[0], *names], how
            if _brackets_an_import(one_run[-1].item, b")"):
                names, how = combine(one_run[:-1], other_run, order)
                return [*names, one_run[-1]], how
    shared = common(first, second)
    if len(shared) == min(len(first), len(second)):
        return max(first, second, key=len), Strategy.SUPERSET
    twins = [first[i].item for i, _ in shared]
    if not all(occurs_once(item, order) for item in twins if item.listed):
        raise UnsettledError("The sides added different versions of the same code.")
    both = {first[i] for i, _ in shared}
    one, other = ([slot.item for slot in run if slot not in both] for run in (first, second))
    strategy = _justify(one, other, order)
    slots: list[Slot] = []
    for (a, b), (c, d) in pairwise([(-1, -1), *shared, (len(first), len(second))]):
        slots += _interleave(first[a + 1 : c], second[b + 1 : d], order) + first[c : c + 1]
    return slots, strategy


def _brackets_an_import(item: Item, bracket: bytes) -> bool:
    owner = item.core.parent
    return item.text == bracket and owner is not None and owner.language.is_import(owner)


def occurs_once(item: Item, order: Order | None) -> bool:
    """Say whether ITEM, added by both sides, is one thing rather than two that look alike."""
    if item.names or item.is_import:
        return True
    return item.listed and order is Order.FREE and any(word[:1].isalpha() for word in item.words)


def _justify(one: list[Item], other: list[Item], order: Order) -> Strategy:
    one, other = ([item for item in run if not item.core.is_comment] for run in (one, other))
    items = one + other
    if not all(item.listed for item in items):
        raise BothChangedError
    if not items:
        raise UnsettledError("Both sides wrote a comment at the same place.")
    rows = order is Order.ROWS and not any(item.core.margin.strip() for item in items)
    named = all(item.names or item.core.language.is_placeless(item.core) for item in items)
    if order in (Order.POSITIONS, Order.ROWS) and not rows and not named:
        raise UnsettledError("Both sides added at the same position, and position has meaning.")
    if all(item.is_import for item in items):
        return Strategy.IMPORTS
    semantic_clashes.refuse(one, other)
    if order is Order.STEPS:
        _require_independent(one, other)
        _require_independent(other, one)
        if all(any(not item.names and not item.is_import for item in run) for run in (one, other)):
            return Strategy.STATEMENTS
        return Strategy.DEFINITIONS
    language = items[0].core.language
    defines = not language.is_data and any(item.core.type in language.scopes for item in items)
    return Strategy.DEFINITIONS if defines else Strategy.ENTRIES


def _require_independent(one: list[Item], other: list[Item]) -> None:
    steps, other_steps = ([*filter(_is_step, run)] for run in (one, other))
    if other and any(item.core.type in item.core.language.jumps or _ends(item) for item in steps):
        raise UnsettledError("Both sides added statements, and one would cut the other off.")
    used = {word for item in other_steps for word in item.words}
    for target in (target for item in steps for target in _written(item)):
        if used.issuperset(WORD.findall(target)):
            name = target.decode(errors="replace")
            raise UnsettledError(f"Both sides added statements whose order matters to {name}.")


def _is_step(item: Item) -> bool:
    return not item.is_import and not item.is_definition


def _ends(item: Item) -> bool:
    return any(part.type in item.core.language.jumps for part in item.core.parts[:1])


def _written(item: Item) -> Iterable[bytes]:
    language = item.core.language
    pending = [item.core]
    while pending:
        node = pending.pop()
        if field := language.assignments.get(node.type):
            for target in node.fields(field):
                yield from (name for name in target.text.split(b",") if name.strip(b" _()"))
        if node.type not in language.scopes or node.type in language.assignments:
            pending += node.children


def _interleave(first: list[Slot], second: list[Slot], order: Order) -> list[Slot]:
    """Put imports before the rest, and keep a sorted list sorted."""
    if not first or not second:
        return first or second
    one, other = ([*takewhile(lambda slot: slot.item.is_import, run)] for run in (first, second))
    if one or other:
        return [*_sorted_or_joined(one, other), *_joined(first[len(one) :], second[len(other) :])]
    if order is Order.FREE and all(_among_sorted(run[0].item) for run in (first, second)):
        return _sorted_or_joined(first, second)
    return _joined(first, second)


def _joined(first: list[Slot], second: list[Slot]) -> list[Slot]:
    if first and second:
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
    if within or all(_is_sorted([slot.item for slot in run]) for run in (first, second)):
        return [*merge_sorted(first, second, key=lambda slot: _sort_key(slot.item))]
    return first + second


def _among_sorted(item: Item) -> bool:
    while item.previous:
        item = item.previous
    items = [item]
    while items[-1].next:
        items.append(items[-1].next)
    items = [item for item in items if item.listed]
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
