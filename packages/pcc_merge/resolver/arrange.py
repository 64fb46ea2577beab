"""Decide which items a merged list has, and in what order."""

from itertools import count, pairwise, takewhile
from typing import NamedTuple

from pcc_merge.resolver import additions, modifiers
from pcc_merge.resolver.align import Alignment, identity
from pcc_merge.resolver.items import WORD, Item, Slot
from pcc_merge.resolver.language import Order
from pcc_merge.resolver.strategies import BothChangedError, RemovedError, Strategy, UnsettledError


class Edit(NamedTuple):
    """What one side did between two items that both sides left in place."""

    removed: set[int]
    new: list[Slot]
    places: list[int]  # for each new item, the index of the base item that it went before

    @property
    def is_empty(self) -> bool:
        return not self.removed and not self.new


class Arrangement:
    """The slots of a merged list. ORDER is None for the parts of a node that is no list."""

    def __init__(
        self, base: list[Item], ours: list[Item], theirs: list[Item], order: Order | None
    ) -> None:
        self.base = base
        self.order = order
        self.sides = Alignment(base, ours), Alignment(base, theirs)
        self.slots: list[Slot] = []
        self.strategies: dict[Slot, Strategy] = {}
        self.guessed: set[Slot] = set()
        self._slot_of: dict[Item, Slot] = {}
        self._placed: set[Slot] = set()
        self._follow_base_items()
        self._pair_additions()
        ours_kept, theirs_kept = (side.kept for side in self.sides)
        anchors = sorted(ours_kept.keys() & theirs_kept.keys())
        for low, high in pairwise([-1, *anchors, len(base)]):
            self._place(self._between(low, high))
            if high < len(base):
                self._place([self._slot_of[base[high]]])
        self._require_same_numbers()

    def _require_same_numbers(self) -> None:
        """Refuse to put an item that is numbered by its place where neither side has it."""
        listed = [slot for slot in self.slots if slot.item.listed]
        if not any(slot.item.core.language.is_numbered(slot.item.core) for slot in listed):
            return
        ours, theirs = ([item for item in side.side if item.listed] for side in self.sides)
        for index, slot in enumerate(listed):
            node = slot.item.core
            in_place = (
                slot.ours in ours[index : index + 1] or slot.theirs in theirs[index : index + 1]
            )
            if not in_place and node.language.is_numbered(node):
                name = b"".join(WORD.findall(node.text)[:1]).decode(errors="replace")
                raise UnsettledError(f"Put together, the changes would give {name} another value.")

    def _place(self, slots: list[Slot]) -> None:
        for slot in slots:
            if slot in self._placed:
                if slot.base or not additions.occurs_once(slot.item, self.order):
                    raise UnsettledError("The sides put the same code in different places.")
            else:
                self._placed.add(slot)
                self.slots.append(slot)

    def _follow_base_items(self) -> None:
        for index, item in enumerate(self.base):
            ours, theirs = (side.version_of(index, item) for side in self.sides)
            survivor = ours or theirs
            if survivor and not (ours and theirs):
                if not survivor.is_like(item):
                    if item.names and not item.is_import:
                        name = item.names[0].decode(errors="replace")
                        raise RemovedError(f"One side changed {name}, which the other removed.")
                    raise UnsettledError("One side changed what the other removed or replaced.")
                if any(item in side.moved for side in self.sides) and not item.names:
                    raise UnsettledError("One side moved what the other removed.")
            elif survivor:
                self._register(Slot(item, ours, theirs))

    def _pair_additions(self) -> None:
        """Give one slot to what both sides added."""
        ours, theirs = (side.added for side in self.sides)
        waiting: dict[object, list[Item]] = {}
        for item in ours:
            self._register(Slot(None, item, None))
            # Two equal elements of a sequence are two elements.
            if self.order not in additions.SEQUENCES or item.names or not item.listed:
                waiting.setdefault(identity(item), []).append(item)
        for item in theirs:
            twins = waiting.get(identity(item))
            if not twins and item.is_import:
                # Two imports of one name have to become one.
                names = set(item.names)
                twins = next((w for w in waiting.values() if w and names & {*w[0].names}), None)
            self._register(Slot(None, twins.pop(0) if twins else None, item))

    def _register(self, slot: Slot) -> None:
        self._slot_of.update((item, slot) for item in slot if item)

    def _edit(self, side: Alignment, low: int, high: int) -> Edit:
        inside = {side.kept[i]: i for i in range(low + 1, high) if i in side.kept}
        edit = Edit({i for i in range(low + 1, high) if i not in side.kept}, [], [])
        place = low + 1
        for index in range(side.kept.get(low, -1) + 1, side.kept.get(high, len(side.side))):
            if index in inside:
                place = inside[index] + 1
            elif slot := self._slot_of.get(side.side[index]):
                edit.new.append(slot)
                edit.places.append(place)
        return edit

    def _between(self, low: int, high: int) -> list[Slot]:
        ours, theirs = (self._edit(side, low, high) for side in self.sides)
        if ours.is_empty or theirs.is_empty or ours.new == theirs.new:
            return ours.new or theirs.new
        if self.order in additions.SEQUENCES and _texts(ours) == _texts(theirs):
            return ours.new
        if not ours.removed & theirs.removed and (both := modifiers.combine(ours.new, theirs.new)):
            self.strategies.update(dict.fromkeys(both, Strategy.TOKENS))
            return both
        if self.order is None:
            raise BothChangedError
        self._refuse_rivals(ours, theirs)
        self._refuse_rivals(theirs, ours)
        if not ours.new or not theirs.new:
            return ours.new or theirs.new
        first, second = ours.new, theirs.new
        if (theirs.places[0], bool(theirs.removed)) < (ours.places[0], bool(ours.removed)):
            first, second = second, first
        slots, strategy, order_guessed = additions.combine(first, second, self.order)
        if strategy is Strategy.STATEMENTS and (ours.removed or theirs.removed):
            raise UnsettledError("One side added statements next to ones that the other replaced.")
        self.strategies.update(dict.fromkeys(slots, strategy))
        self.guessed.update(slots if order_guessed else ())
        return slots

    def _refuse_rivals(self, edit: Edit, other: Edit) -> None:
        """Refuse EDIT's own new items if they stand on ground that OTHER took away."""
        own = [
            (slot.item, place)
            for slot, place in zip(edit.new, edit.places, strict=True)
            if slot not in other.new
        ]
        rivalled = any(slot not in edit.new for slot in other.new)
        both_removed = {i for i in edit.removed & other.removed if self.base[i].text != b"pass"}
        for item, place in own:
            replaces = both_removed.intersection(takewhile(edit.removed.__contains__, count(place)))
            if replaces and (rivalled or not (item.names or other.new)):
                raise BothChangedError("replaced")
            if {place - 1, place} <= other.removed and not item.names:
                raise UnsettledError("One side added to code that the other removed or replaced.")


def _texts(edit: Edit) -> list[bytes]:
    return [slot.item.bare for slot in edit.new]
