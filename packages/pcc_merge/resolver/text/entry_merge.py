"""Decide which entries a merged text has, and in what order."""

from collections import Counter
from collections.abc import Hashable, Iterator
from heapq import merge as merge_sorted
from itertools import pairwise
from typing import Any, NamedTuple

from pcc_merge.resolver.align import Pairs, afford, best_pairs, common, in_passes
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.text.entries import Entry, Format, Slot, similarity

SIMILAR = 0.5


class Placed(NamedTuple):
    slot: Slot
    text: bytes
    order_guessed: bool


class Side:
    """What one side did to a list of entries."""

    def __init__(self, base: list[Entry], entries: list[Entry], rules: Format) -> None:
        self.entries = entries
        before, after = ({entry.identity for entry in run} for run in (base, entries))

        def edited(old: list[Entry], new: list[Entry]) -> Pairs:
            gone = [(i, e) for i, e in enumerate(old) if e.identity not in after]
            come = [(j, e) for j, e in enumerate(new) if e.identity not in before]
            afford(len(gone) * len(come))
            return best_pairs(
                (score, i, j)
                for i, one in gone
                for j, other in come
                if one.kind == other.kind
                and rules.may_become(one, other)
                and (score := similarity(one, other)) >= SIMILAR
            )

        passes = [
            lambda old, new: common([e.whole for e in old], [e.whole for e in new]),
            lambda old, new: common([e.identity for e in old], [e.identity for e in new]),
            edited,
        ]
        self.kept = dict(in_passes(base, entries, passes))
        self.versions = {index: entries[at] for index, at in self.kept.items()}
        taken = set(self.versions.values())
        new = {entry.identity: entry for entry in entries if entry not in taken}
        for index, entry in enumerate(base):
            if index not in self.kept and rules.occurs_once(entry) and entry.identity in new:
                self.versions[index] = new.pop(entry.identity)
        taken = set(self.versions.values())
        self.added = [entry for entry in entries if entry not in taken]


class Run(NamedTuple):
    """What one side did between two entries that both sides left in place."""

    removed: set[int]
    new: list[Slot]
    places: list[int]  # for each new entry, the index of the base entry that it went before


class ListMerge:
    """The merge of the entries that one entry holds."""

    def __init__(self, parent: Slot, rules: Format) -> None:
        self.rules = rules
        self.base, ours, theirs = (entry.children if entry else [] for entry in parent)
        self.sides = Side(self.base, ours, rules), Side(self.base, theirs, rules)
        self.slot_of: dict[Entry, Slot] = {}
        self.outliving: set[Slot] = set()
        self.guessed: set[Slot] = set()
        self._follow_base_entries()
        self._pair_additions()

    def placed(self) -> Iterator[Placed]:
        """Yield every entry below the parent, in the order of the file."""
        for slot in dict.fromkeys(self._slots()):
            below = [*_below(slot, self.rules)]
            if below or slot not in self.outliving:
                guessed = slot in self.guessed
                yield Placed(slot, _own_text(slot, self.rules), guessed)
                yield from below

    def _slots(self) -> Iterator[Slot]:
        anchors = sorted(self.sides[0].kept.keys() & self.sides[1].kept.keys())
        for low, high in pairwise([-1, *anchors, len(self.base)]):
            yield from self._between(low, high)
            if high < len(self.base):
                yield self.slot_of[self.base[high]]

    def _register(self, slot: Slot) -> Slot:
        self.slot_of.update((entry, slot) for entry in slot if entry)
        return slot

    def _follow_base_entries(self) -> None:
        for index, entry in enumerate(self.base):
            ours, theirs = (side.versions.get(index) for side in self.sides)
            survivor = ours or theirs
            if ours and theirs:
                self._register(Slot(entry, ours, theirs))
            elif survivor and survivor.whole != entry.whole:
                if survivor.plain != entry.plain or not self.rules.outlives_removal(entry):
                    raise UnsettledError(
                        f'One side changed "{entry.title}", which the other removed.'
                    )
                self.outliving.add(self._register(Slot(entry, ours, theirs)))

    def _pair_additions(self) -> None:
        waiting: dict[Hashable, list[Entry]] = {}
        for entry in self.sides[0].added:
            self._register(Slot(None, entry, None))
            if self.rules.occurs_once(entry):
                waiting.setdefault(entry.identity, []).append(entry)
        for entry in self.sides[1].added:
            twins = waiting.get(entry.identity)
            self._register(Slot(None, twins.pop(0) if twins else None, entry))

    def _run(self, side: Side, low: int, high: int) -> Run:
        inside = {side.kept[i]: i for i in range(low + 1, high) if i in side.kept}
        run = Run({i for i in range(low + 1, high) if i not in side.kept}, [], [])
        place = low + 1
        for index in range(side.kept.get(low, -1) + 1, side.kept.get(high, len(side.entries))):
            slot = self.slot_of.get(side.entries[index])
            if index in inside:
                place = inside[index] + 1
            if slot and (index not in inside or slot in self.outliving):
                run.new.append(slot)
                run.places.append(place)
        return run

    def _between(self, low: int, high: int) -> list[Slot]:
        ours, theirs = (self._run(side, low, high) for side in self.sides)
        # A comment or a paragraph is the same one only if both additions begin with it.
        for index, (one, other) in enumerate(zip(ours.new, theirs.new, strict=False)):
            if one != other:
                alone = not (one.base or one.theirs or other.base or other.ours)
                if not alone or one.entry.identity != other.entry.identity:
                    break
                ours.new[index] = theirs.new[index] = Slot(None, one.ours, other.theirs)
        self._refuse_rewrites(ours, theirs)
        self._refuse_rewrites(theirs, ours)
        if not ours.new or not theirs.new:
            return ours.new or theirs.new
        first, second = ours.new, theirs.new
        if theirs.places[0] < ours.places[0]:
            first, second = second, first
        shared = common(first, second)
        both = {*first} & {*second}
        mine, yours = ([s.entry for s in run if s not in both] for run in (first, second))
        if mine and yours and self.rules.check_additions(mine, yours, self.base):
            self.guessed.update(first + second)
        slots: list[Slot] = []
        for (a, b), (c, d) in pairwise([(-1, -1), *shared, (len(first), len(second))]):
            slots += self._interleave(first[a + 1 : c], second[b + 1 : d]) + first[c : c + 1]
        return slots

    def _refuse_rewrites(self, run: Run, other: Run) -> None:
        both_removed = (self.base[index] for index in run.removed & other.removed)
        # What a side moved elsewhere was not rewritten here.
        rewritten = any(
            entry not in self.slot_of and not self.rules.is_placeholder(entry)
            for entry in both_removed
        )
        shared = set(other.new)
        contains = bool(shared) and shared <= set(run.new)
        for slot, place in zip(run.new, run.places, strict=True):
            if slot in shared or slot.base:
                continue
            if rewritten and not (self.rules.keeps_replacements or contains):
                raise UnsettledError("Both sides rewrote or removed the same lines.")
            beside = {place - 1, place} & set(range(len(self.base)))
            if beside and beside <= other.removed:
                self.rules.check_orphan(slot.entry)

    def _interleave(self, first: list[Slot], second: list[Slot]) -> list[Slot]:
        """Join two runs, each in its own order. A sorted list stays sorted."""
        if not first or not second:
            return first or second
        rules = self.rules
        # A run that opens a group must not come between the other run and its own group.
        if first[0].entry.gap and not second[0].entry.gap:
            first, second = second, first
        entries = [slot.entry for slot in first + second]
        kinds = Counter(entry.kind for entry in entries)
        alike = [entry for entry in self.base if entry.kind in kinds]
        grouped = any(entry.gap for entry in entries if entry.kind == "line")
        is_sorted = len(kinds) == 1 and not grouped and _is_sorted(alike, rules)

        def order(slot: Slot) -> Any:
            return rules.rank(slot.entry), rules.sort_key(slot.entry) if is_sorted else ()

        return [*merge_sorted(first, second, key=order)]


def _is_sorted(entries: list[Entry], rules: Format) -> bool:
    keys: list[Any] = [rules.sort_key(entry) for entry in entries]
    strays = sum(one > other for one, other in pairwise(keys))
    return len(keys) > 1 and all(keys) and strays <= len(keys) // 8


def _below(slot: Slot, rules: Format) -> Iterator[Placed]:
    if not any(entry and entry.children for entry in slot):
        return
    if slot.base or (slot.ours and slot.theirs):
        yield from ListMerge(slot, rules).placed()
        return
    for entry in slot.entry.descendants():
        alone = Slot(None, entry, None) if slot.ours else Slot(None, None, entry)
        yield Placed(alone, entry.text, False)


def _letters(entry: Entry) -> bytes:
    return entry.text.lower().translate(None, b"#=-~*_:[] \t\r\n")


def _own_text(slot: Slot, rules: Format) -> bytes:
    base, ours, theirs = slot
    if not ours or not theirs:
        return slot.entry.text
    if base and base.text == ours.text:
        return theirs.text
    if ours.plain == theirs.plain or (base and base.plain == theirs.plain):
        return ours.text
    if not base:
        if ours.kind == "heading" and _letters(ours) == _letters(theirs):
            return ours.text
        raise UnsettledError(f'Both sides added "{ours.title}", in different forms.')
    return theirs.text if base.plain == ours.plain else rules.merge_text(base, ours, theirs)
