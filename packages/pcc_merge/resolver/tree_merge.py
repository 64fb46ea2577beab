"""Merge three syntax trees into a text made of the sides' own bytes."""

from collections.abc import Sequence

from pcc_merge.resolver import (
    by_lines,
    expressions,
    items,
    list_order,
    modifiers,
    spacing,
    wrapped_code,
)
from pcc_merge.resolver.arrange import Arrangement
from pcc_merge.resolver.items import Item, Slot
from pcc_merge.resolver.language import Listing, Order
from pcc_merge.resolver.spacing import changed, space
from pcc_merge.resolver.strategies import BothChangedError, Guess, Strategy, UnsettledError
from pcc_merge.resolver.syntax import Node, Source, alike

# A strategy or a guess has no text: it marks the place where it was used.
Piece = bytes | Node | Strategy | Guess


def merge_trees(base: Source, ours: Source, theirs: Source) -> list[Piece]:
    sources = base, ours, theirs
    return [
        changed(*(source.text[: source.root.start] for source in sources)),
        *_merge(base.root, ours.root, theirs.root),
        changed(*(source.text[source.root.end :] for source in sources)),
    ]


def _merge(base: Node | None, ours: Node, theirs: Node) -> list[Piece]:
    if ours.text == theirs.text or (base and base.text == theirs.text):
        return [ours]
    if base and base.text == ours.text:
        return [theirs]
    if alike(ours, theirs) and not (base and alike(base, ours)):
        return [Strategy.FORMATTING, ours]
    edited = base and (theirs if alike(base, ours) else ours if alike(base, theirs) else None)
    try:
        pieces = _merge_inside(base, ours, theirs)
    except UnsettledError:
        if not edited:
            raise
        pieces = [edited]
    if edited:
        return [Strategy.FORMATTING, *(p for p in pieces if not isinstance(p, Strategy))]
    return pieces


def _merge_inside(base: Node | None, ours: Node, theirs: Node) -> list[Piece]:
    language = ours.language
    if base and all(node.is_comment or language.is_prose(node) for node in (base, ours, theirs)):
        return [Strategy.COMMENTS, by_lines.prose(base.text, ours.text, theirs.text)]
    has_rows = base and all(map(language.has_rows, (base, ours, theirs)))
    if base and has_rows and (rows := by_lines.rows(base.text, ours.text, theirs.text)):
        return [Strategy.ENTRIES, rows]
    if base and all(map(language.is_word_set, (base, ours, theirs))):
        return [Strategy.ENTRIES, modifiers.word_set(base.text, ours.text, theirs.text)]
    if base and (chained := wrapped_code.lengthened_by_both(base, ours, theirs)):
        return [*chained]
    if base:
        expressions.refuse_two_changes(base, ours, theirs)
    if base and base.type != ours.type == theirs.type and _outgrown(base, ours, theirs):
        base = None
    if base and (wrapped := wrapped_code.merge(base, ours, theirs)):
        return [*wrapped]
    if ours.type != theirs.type or not ours.children or not theirs.children:
        raise BothChangedError
    listing = list_order.listing_of(ours)
    if not listing and any(child.raw.is_error for child in ours.children + theirs.children):
        raise UnsettledError("Both sides changed code that the grammar cannot read.")
    if base and base.type != ours.type:
        raise BothChangedError("replaced")
    versions = [base.children if base else [], ours.children, theirs.children]
    if not listing and not base:
        return _join(ours, theirs)
    lists = items.split(versions, listing) if listing else [*map(items.plain, versions)]
    pieces = _merge_list(lists, listing)
    if not pieces and ours.parent:
        raise UnsettledError("Between them, the sides removed everything here.")
    if base and not any(isinstance(piece, Strategy) for piece in pieces):
        if language.is_import(ours):
            return [Strategy.IMPORTS, *pieces]
        if b"\n" not in base.text:
            return [Strategy.TOKENS, *pieces]
    return pieces


def _outgrown(base: Node, ours: Node, theirs: Node) -> bool:
    """Say whether both sides turned the import of one name into a group that still has it."""
    words = set(items.WORD.findall(base.text))
    return Item(base, listed=True).is_import and all(
        words.issubset(items.WORD.findall(side.text)) for side in (ours, theirs)
    )


def _join(ours: Node, theirs: Node) -> list[Piece]:
    """Merge two nodes that have no common past, part by part."""
    if len(ours.children) != len(theirs.children):
        raise UnsettledError("Both sides added the same thing in different forms.")
    pairs = zip(items.plain(ours.children), theirs.children, strict=True)
    return [piece for item, node in pairs for piece in (item.gap, *_merge(None, item.core, node))]


def _merge_list(lists: Sequence[list[Item]], listing: Listing | None) -> list[Piece]:
    base, ours, theirs = lists
    arrangement = Arrangement(base, ours, theirs, listing.order if listing else None)
    slots = arrangement.slots
    needed = listing.separator if listing else b""
    gaps = spacing.gaps(slots, lists, separated=bool(needed))
    separators = spacing.separators(slots, lists, needed)
    pieces: list[Piece] = []
    for slot, gap, separator in zip(slots, gaps, separators, strict=False):
        pieces.append(gap)
        if slot in arrangement.strategies:
            pieces.append(arrangement.strategies[slot])
        if slot in arrangement.guessed:
            pieces.append(Guess())
        pieces += _merge_item(slot, separator)
    return pieces


def _merge_item(slot: Slot, separator: bytes) -> list[Piece]:
    base, ours, theirs = slot
    if ours and theirs:
        core = _merge_core(base, ours, theirs)
    else:
        ours = theirs = slot.item
        core = [ours.core]
    pieces = [*core, separator]
    if ours.before or theirs.before:
        before = _merge_notes(base.before if base else [], ours.before, theirs.before)
        owner = ours if ours.before else theirs
        if before:
            pieces = [*before, space(owner.before[-1], owner.core), *pieces]
    if ours.after or theirs.after:
        after = _merge_notes(base.after if base else [], ours.after, theirs.after)
        owner = ours if ours.after else theirs
        if after:
            pieces += [space(owner.separator or owner.core, owner.after[0]), *after]
    return pieces


def _merge_core(base: Item | None, ours: Item, theirs: Item) -> list[Piece]:
    if base or alike(ours.core, theirs.core):
        return _merge(base.core if base else None, ours.core, theirs.core)
    names = b", ".join(ours.names).decode(errors="replace") or "the same thing"
    rivals = UnsettledError(f"Both sides added {names}, in different forms.")
    if not ours.is_import and ours.core.type not in ours.core.language.joinable:
        raise rivals
    try:
        pieces = _merge(None, ours.core, theirs.core)
        return [Strategy.IMPORTS if ours.is_import else Strategy.ENTRIES, *pieces]
    except UnsettledError:
        for small, large in ((ours, theirs), (theirs, ours)):
            if {*small.names} < {*large.names} and _outgrown(small.core, large.core, large.core):
                return [Strategy.IMPORTS, large.core]
        raise rivals from None


def _merge_notes(base: list[Node], ours: list[Node], theirs: list[Node]) -> list[Piece]:
    """Merge the comments and attributes that belong to one item."""
    versions = [items.plain(nodes) for nodes in (base, ours, theirs)]
    for item in (item for version in versions for item in version):
        item.listed = not item.core.is_comment
    return _merge_list(versions, Listing(Order.FREE))
