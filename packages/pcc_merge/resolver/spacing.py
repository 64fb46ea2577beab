"""Lay out a merged list with the white space and separators that the sides wrote."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

from pcc_merge.resolver.items import Item, Slot
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.syntax import Node

T = TypeVar("T")


class Style(NamedTuple):
    """How one version lays out a list. None stands for "not all alike", or "cannot tell"."""

    opening: bytes | None
    between: bytes | None
    closing: bytes | None


def changed(base: T | None, ours: T, theirs: T) -> T:
    """Return the value that differs from the base's: ours, if both do."""
    return theirs if ours == base else ours


def space(node: Node, following: Node | None) -> bytes:
    return node.source.text[node.end : following.start] if following else b""


def gaps(slots: list[Slot], versions: Sequence[list[Item]], *, separated: bool) -> list[bytes]:
    """Return the white space before each slot."""
    found = [_gap(left, right) for left, right in pairwise(slots)]
    if separated and (style := _new_style(versions)):
        for index, (left, right) in enumerate(pairwise(slot.item for slot in slots)):
            if left.nodes[-1].is_comment or right.nodes[0].is_comment:
                continue
            kinds = {(False, True): style.opening, (True, True): style.between}
            gap = {**kinds, (True, False): style.closing}.get((left.listed, right.listed))
            if gap is not None and found[index].count(b"\n") < 2:
                found[index] = gap
    return _reindented([b"", *found], slots, versions)


def separators(slots: list[Slot], versions: Sequence[list[Item]], needed: bytes) -> list[bytes]:
    """Return what follows each slot. NEEDED, if any, must stand between two items."""
    if not needed:
        return [changed(*map(_own_separator, slot)) for slot in slots]
    last = next((slot for slot in reversed(slots) if slot.item.listed), None)
    trailing = changed(*map(_has_trailing_separator, versions))
    return [
        _before_separator(slot, versions) + needed
        if slot.item.listed and (trailing or slot is not last)
        else b""
        for slot in slots
    ]


def _own_separator(item: Item | None) -> bytes:
    return (
        space(item.core, item.separator) + item.separator.text if item and item.separator else b""
    )


def _has_trailing_separator(version: list[Item]) -> bool:
    return next((bool(item.separator) for item in reversed(version) if item.listed), False)


def _before_separator(slot: Slot, versions: Sequence[list[Item]]) -> bytes:
    """Usually nothing, but some styles begin each line with the separator."""
    models = chain(slot[1:], *(reversed(version) for version in versions[1:]))
    return next((space(m.core, m.separator) for m in models if m and m.separator), b"")


def _new_style(versions: Sequence[list[Item]]) -> Style | None:
    """Return the style of the side that laid the whole list out afresh, if one did."""
    base, ours, theirs = map(_style, versions)
    restyled = [
        side
        for side in (ours, theirs)
        if (side.opening, side.closing) != (base.opening, base.closing) and side.opening is not None
    ]
    if not restyled:
        return None
    style = restyled[0]
    one_item = sum(item.listed for item in versions[1 if style is ours else 2]) == 1
    if one_item and style.opening and b"\n" in style.opening:
        return style._replace(between=style.opening)
    return style


def _style(version: list[Item]) -> Style:
    listed = [item for item in version if item.listed]
    if not listed:
        return Style(None, None, None)
    between = {item.gap for item in listed[1:]}
    first, closer = listed[0], listed[-1].next
    return Style(
        first.gap if first.previous else None,
        between.pop() if len(between) == 1 else None,
        closer.gap if closer else None,
    )


def _reindented(
    found: list[bytes], slots: list[Slot], versions: Sequence[list[Item]]
) -> list[bytes]:
    """Indent what one side added as the other side now indents the whole list."""
    base, ours, theirs = map(_indent, versions)
    if base is None or ours is None or theirs is None or ours == theirs:
        return found
    indent = changed(base, ours, theirs)
    for index, slot in enumerate(slots):
        item = slot.item
        astray = item.listed and not (slot.ours and slot.theirs) and item.core.indent != indent
        if astray and b"\n" in item.text:
            raise UnsettledError("One side added lines to code that the other indented anew.")
        if item.listed and b"\n" in found[index]:
            found[index] = found[index].rstrip(b" \t") + indent
    return found


def _indent(version: list[Item]) -> bytes | None:
    """Return the indent of a list whose items each begin a line."""
    listed = [item for item in version if item.listed]
    margins = {item.gap.rpartition(b"\n")[2] if b"\n" in item.gap else None for item in listed[1:]}
    margins |= {item.nodes[0].margin for item in listed[:1]}
    margin = margins.pop() if len(margins) == 1 else None
    return None if margin is None or margin.strip() else margin


def _gap(left: Slot, right: Slot) -> bytes:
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
    if not (one.names or other.names) and _is_modifier(one):
        return b" "
    first = other.nodes[0]
    newline = b"\r\n" if b"\r\n" in first.source.text[: first.end + 4096] else b"\n"
    ends_line = one.nodes[-1].is_comment
    both_imports = one.is_import and other.is_import
    for gap, then, now in known:
        if _role(then) == _role(now) and (b"\n" in gap or not ends_line):
            if both_imports and not (left.base or right.base) and gap.count(b"\n") > 1:
                break
            return gap
    if not first.margin.strip() or ends_line:
        least = 2 if _is_block(one) and _is_block(other) else 1
        breaks = 1 if both_imports else max([least, *(gap.count(b"\n") for gap, _, _ in known)])
        return newline * breaks + first.indent
    return known[0][0] if known and not (one.listed and other.listed) else b" "


def _is_modifier(item: Item) -> bool:
    is_keyword = not item.core.raw.is_named and item.text.isalpha()
    is_modifier = is_keyword or "modifier" in item.core.type
    return is_modifier and item.next is not None and item.next.gap == b" "


def _is_block(item: Item) -> bool:
    language = item.core.language
    return item.is_definition and not language.is_data and item.core.type not in language.branches


def _role(item: Item) -> object:
    return (item.is_import, b"\n" in item.text) if item.listed else item.core.type
