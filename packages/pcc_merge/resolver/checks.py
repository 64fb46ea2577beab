"""What every result must pass, however it was made."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pcc_merge.resolver import list_order, scopes
from pcc_merge.resolver.items import WORD
from pcc_merge.resolver.language import Listing, Names, Order
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.syntax import Node, Source

# How far from its own place a node's text is looked for in another version.
NEARBY = 16_384
UNPARSABLE = "Put together, the two changes would not parse."
ONE_WORD = re.compile(rb"""(- )?(["'].*["']|(?!true|false|null|None)[A-Za-z_][\w./-]*)""")


def require_same_nesting(result: Source, placed: Iterable[tuple[int, Node]]) -> None:
    """Require that each node, copied to its offset, is read there as it was on its own side.

    Text can parse and yet mean something else: a statement indented into another block, code
    behind a line comment, a line that continues the one before it.
    """
    for offset, node in placed:
        if any(_reading(found) == _reading(node) for found in result.root.path_to(offset)):
            continue
        # Beside other neighbours a node can take in or lose a comment, and mean the same.
        for edge in (node.start, node.end - 1):
            was = [*node.path_to(edge)][-1:]
            now = [*result.root.path_to(offset + edge - node.start)][-1:]
            if [*map(_reading, was)] != [*map(_reading, now)]:
                raise UnsettledError("Put together, the two changes would be read differently.")


def _reading(node: Node) -> tuple[bytes, int]:
    return node.text, 0 if node.is_comment else node.depth


def require_sound(result: Source, base: Source, ours: Source, theirs: Source) -> None:
    accepts = result.language.accepts
    faults = [{*map(source.lines_around, source.faults)} for source in (result, ours, theirs)]
    if (
        not result.is_readable
        or not faults[0] <= faults[1] | faults[2]
        or (accepts and not accepts(result.text) and (accepts(ours.text) or accepts(theirs.text)))
    ):
        raise UnsettledError(UNPARSABLE)
    if repeated := repeated_names(result, [ours, theirs]):
        excess = repeated - (repeated_names(ours, [result]) | repeated_names(theirs, [result]))
        for *_, name in excess:
            raise UnsettledError(f"Put together, the changes would define {_text(name)} twice.")
    if not result.language.is_data:
        _require_nothing_stale(result, base, ours, theirs)
        scopes.require_same_bindings(result, base, ours, theirs)


def repeated_names(source: Source, others: Sequence[Source]) -> Counter[tuple[bytes, ...]]:
    """Count the names that one list defines twice, skipping code that OTHERS have unchanged."""
    repeated: Counter[tuple[bytes, ...]] = Counter()
    pending: list[tuple[Node, tuple[bytes, ...]]] = [(source.root, ())]
    while pending:
        node, scope = pending.pop()
        window = max(0, node.start - NEARBY), node.end + NEARBY
        if node.parent and any(other.text.find(node.text, *window) >= 0 for other in others):
            continue
        if listing := list_order.listing_of(node):
            counts = Counter(name for child in node.parts for name in _keys(child, listing))
            repeated.update({(*scope, name): n - 1 for name, n in counts.items() if n > 1})
        pending += [(child, scope + node.names[:1]) for child in node.parts]
    return repeated


def _keys(item: Node, listing: Listing) -> Names:
    """Return what no other item of the list may have. In a set, a word or a string is a key."""
    if item.type in item.language.repeatable:
        return ()
    if item.names or listing.order is not Order.FREE or item.language.is_prefix(item):
        return item.names
    return (item.text,) if ONE_WORD.fullmatch(item.text) else ()


def _require_nothing_stale(result: Source, base: Source, ours: Source, theirs: Source) -> None:
    """Refuse new uses of a name that the other side has rid the file of."""
    was, now, one, two = (Counter(WORD.findall(s.text)) for s in (base, result, ours, theirs))
    for remover, counts, others in ((ours, one, two), (theirs, two, one)):
        for name in sorted(was - counts):
            if others[name] <= was[name] or not now[name] or any(_uses(remover, name)):
                continue
            before, after = [*_uses(base, name)], [*_uses(result, name)]
            # One use that is gone may be chance. Several, or a definition, are a decision.
            decided = len(before) > 1 or _defines(before, name)
            if decided and after and not _defines(after, name):
                raise UnsettledError(f"One side removed {_text(name)}, which the other now uses.")


def _uses(source: Source, name: bytes) -> Iterator[list[Node]]:
    """Yield the path to each identifier that is NAME."""
    offset = source.text.find(name)
    while offset >= 0:
        path = [*source.root.path_to(offset)]
        if path and path[-1].text == name and path[-1].type.endswith(("identifier", "name")):
            yield path
        offset = source.text.find(name, offset + len(name))


def _defines(uses: list[list[Node]], name: bytes) -> bool:
    return any(
        name in node.names or name in node.texts(node.language.assignments.get(node.type, "name"))
        for path in uses
        for node in path
        if node.names or node.type in node.language.assignments
    )


def _text(name: bytes) -> str:
    return name.decode(errors="replace")
