"""Choose the white space between the items of a merged list from what the sides wrote."""

from typing import TypeVar

from pcc_merge.resolver.items import Item, Slot

T = TypeVar("T")


def changed(base: T | None, ours: T, theirs: T) -> T:
    """Return the value that differs from the base's: ours, if both do."""
    return theirs if ours == base else ours


def gap_between(left: Slot, right: Slot) -> bytes:
    base, ours, theirs = (
        b.gap if a and b and a.next is b else None for a, b in zip(left, right, strict=True)
    )
    if ours is not None and theirs is not None:
        return changed(base, ours, theirs)
    if ours is not None or theirs is not None:
        return ours or theirs or b""
    return _new_gap(left, right)


def _new_gap(left: Slot, right: Slot) -> bytes:
    """Space two items that were neighbours on neither side."""
    one, other = left.item, right.item
    # Each gap that either had, with the neighbour it had then and the one it has now.
    known = [(item.gap, item.previous, one) for item in right[1:] if item and item.previous]
    known += [(item.next.gap, item.next, other) for item in left[1:] if item and item.next]
    margin = other.nodes[0].margin
    newline = b"\r\n" if b"\r\n" in other.core.source.text else b"\n"
    ends_line = one.nodes[-1].is_comment
    for gap, then, now in known:
        if _role(then) == _role(now) and (b"\n" in gap or not ends_line):
            if one.is_import and other.is_import and not (left.base or right.base):
                return newline + margin if b"\n" in gap and not margin.strip() else gap
            return gap
    if not margin.strip() or ends_line:
        blank = 0 if one.is_import and other.is_import else _blank_lines(known)
        return newline * (1 + blank) + margin[: len(margin) - len(margin.lstrip())]
    if one.core.type == "block_mapping_pair" or one.core.type == "block_sequence_item":
        return newline + b" " * len(margin)
    return b" " if one.listed and other.listed else known[0][0] if known else b" "


def _blank_lines(known: list[tuple[bytes, Item, Item]]) -> int:
    return max([0, *(gap.count(b"\n") - 1 for gap, _, _ in known)])


def _role(item: Item) -> object:
    return (item.is_import, b"\n" in item.text) if item.listed else item.core.type
