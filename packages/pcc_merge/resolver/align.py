"""Work out what one side did to a list: which items it kept, edited, moved, added and removed."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import TypeVar

from pcc_merge.resolver.items import WORD, Item
from pcc_merge.resolver.strategies import UnsettledError

MAX_COMPARISONS = 250_000
SIMILAR = 0.5
RENAMED = 0.9

Pairs = list[tuple[int, int]]
T = TypeVar("T")


class Alignment:
    """The base's items, by index, paired with one side's."""

    def __init__(self, base: list[Item], side: list[Item]) -> None:
        self.side = side
        self.kept = dict(_pair(base, side))
        taken = set(self.kept.values())
        gone = [item for index, item in enumerate(base) if index not in self.kept]
        new = [item for index, item in enumerate(side) if index not in taken]
        self.moved = _moves(gone, new)
        self.added = [item for item in new if item not in self.moved.values()]

    def version_of(self, index: int, item: Item) -> Item | None:
        return self.side[self.kept[index]] if index in self.kept else self.moved.get(item)


def common(one: Sequence[Hashable], other: Sequence[Hashable]) -> Pairs:
    """Pair the indices of equal values, in order."""
    most = min(len(one), len(other))
    head = next((i for i in range(most) if one[i] != other[i]), most)
    tail = next((i for i in range(most - head) if one[-1 - i] != other[-1 - i]), most - head)
    left, right = one[head : len(one) - tail], other[head : len(other) - tail]
    counts = Counter(right)
    afford(sum(counts[value] for value in left))
    blocks = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
    return [
        *((i, i) for i in range(head)),
        *((head + a + i, head + b + i) for a, b, size in blocks for i in range(size)),
        *((len(one) - i, len(other) - i) for i in range(tail, 0, -1)),
    ]


def similarity(one: Item, other: Item) -> float:
    total = one.words.total() + other.words.total()
    return 2 * (one.words & other.words).total() / total if total else 0.0


def identity(item: Item) -> Hashable:
    return item.names or b"".join(item.core.text.split())


def _pair(base: list[Item], side: list[Item]) -> Pairs:
    passes: list[Callable[[list[Item], list[Item]], Pairs]] = [
        lambda old, new: common([item.text for item in old], [item.text for item in new]),
        lambda old, new: common([*map(identity, old)], [*map(identity, new)]),
        lambda old, new: _most_similar(old, new, base, side),
    ]
    return in_passes(base, side, passes)


def in_passes(
    base: list[T], side: list[T], passes: Iterable[Callable[[list[T], list[T]], Pairs]]
) -> Pairs:
    """Pair indices in order. Each pass looks only between the pairs that earlier ones found."""
    pairs: Pairs = []
    for find in passes:
        for (a, b), (c, d) in pairwise([(-1, -1), *pairs, (len(base), len(side))]):
            if c - a > 1 and d - b > 1:
                found = find(base[a + 1 : c], side[b + 1 : d])
                pairs += [(a + 1 + i, b + 1 + j) for i, j in found]
        pairs.sort()
    return pairs


def _most_similar(old: list[Item], new: list[Item], base: list[Item], side: list[Item]) -> Pairs:
    """Pair items that look like edits of each other, the best pairs first."""
    if len(old) == len(new) and not any(item.listed or item.core.is_comment for item in old + new):
        return [(i, i) for i in range(len(old))]
    afford(10 * len(old) * len(new))
    # What still stands elsewhere in the list was moved, not edited.
    before, after = {*map(identity, base)}, {*map(identity, side)}
    return best_pairs(
        (score, i, j)
        for i, one in enumerate(old)
        if not (one.names and identity(one) in after) and not _is_split(one, new)
        for j, other in enumerate(new)
        if not (other.names and identity(other) in before)
        and (score := _kinship(one, other, alone=len(old) == len(new) == 1))
    )


def best_pairs(scored: Iterable[tuple[float, int, int]]) -> Pairs:
    """Choose pairs of indices that do not cross, those with the highest score first."""
    pairs: Pairs = []
    for _, i, j in sorted(scored, key=lambda found: -found[0]):
        if all((i - a) * (j - b) > 0 for a, b in pairs):
            pairs.append((i, j))
    return pairs


def _is_split(item: Item, new: list[Item]) -> bool:
    """Say whether the names that ITEM defined are now spread over several items."""
    names = set(item.names)
    return len(names) > 1 and sum(not names.isdisjoint(other.names) for other in new) > 1


def _kinship(one: Item, other: Item, *, alone: bool) -> float:
    if set(one.names) & set(other.names):
        return 1 + similarity(one, other)
    if _is_same_parameter(one, other):
        return 1.0
    if one.listed != other.listed or one.core.type != other.core.type:
        return 0.0
    score = similarity(one, other)
    if one.names and other.names:
        # A method is known by its parameters too, but stays the same when only they change.
        stems = {name.partition(b"(")[0] for name in (one.names[0], other.names[0])}
        return score if _is_renamed(one, other) or (len(stems) == 1 and score >= SIMILAR) else 0.0
    if score >= SIMILAR:
        return score
    return 0.1 if alone or not (one.listed or one.core.is_comment) else 0.0


def _is_same_parameter(old: Item, new: Item) -> bool:
    """Say whether NEW is the parameter OLD with a type or a default added."""
    owner = old.core.parent
    if not owner or not owner.type.endswith("parameters") or not (old.listed and new.listed):
        return False
    return bool(re.match(re.escape(old.core.text) + rb" ?[:=]", new.core.text))


def _is_renamed(old: Item, new: Item) -> bool:
    """Say whether NEW is OLD renamed. Only a body shows that: `"a": "1"` is not `"b": "1"`."""
    if old.is_import or b"\n" not in old.core.text:
        return False
    before, after = (item.words.keys() - WORD.findall(b" ".join(item.names)) for item in (old, new))
    return len(before & after) >= RENAMED * len(before | after)


def _moves(gone: list[Item], new: list[Item]) -> dict[Item, Item]:
    counts = Counter(map(identity, gone)), Counter(map(identity, new))
    places = {identity(item): item for item in new if item.listed}
    return {
        item: places[key]
        for item in gone
        if (key := identity(item)) in places and counts[0][key] == counts[1][key] == 1
    }


def afford(comparisons: int) -> None:
    if comparisons > MAX_COMPARISONS:
        raise UnsettledError("The change is too large to compare item by item.")
