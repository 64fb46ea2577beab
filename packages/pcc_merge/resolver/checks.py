"""What every result must pass, however it was made."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pcc_merge.resolver.items import WORD
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.syntax import Node, Source

# How far from its own place a node's text is looked for in another version.
NEARBY = 16_384


def require_same_nesting(result: Source, placed: Iterable[tuple[int, Node]]) -> None:
    """Require that each node, copied to its offset, is read there as it was on its own side.

    Text can parse and yet mean something else: a statement indented into another block, code
    behind a line comment, a line that continues the one before it.
    """
    for offset, node in placed:
        for edge in (node.start, node.end - 1):
            was = [*node.path_to(edge)][-1:]
            now = [*result.root.path_to(offset + edge - node.start)][-1:]
            if [*map(_reading, was)] != [*map(_reading, now)]:
                raise UnsettledError("Put together, the two changes would be read differently.")


def _reading(token: Node) -> tuple[bytes, int]:
    return token.text, 0 if token.is_comment else token.depth


def require_sound(result: Source, base: Source, ours: Source, theirs: Source) -> None:
    accepts = result.language.accepts
    if not result.parses or (
        accepts and not accepts(result.text) and (accepts(ours.text) or accepts(theirs.text))
    ):
        raise UnsettledError("Put together, the two changes would not parse.")
    if repeated := _repeated(result, [ours, theirs]):
        excess = repeated - (_repeated(ours, [result]) | _repeated(theirs, [result]))
        for *_, name in excess:
            raise UnsettledError(f"Put together, the changes would define {_text(name)} twice.")
    _require_nothing_dangling(result, base, ours, theirs)


def _repeated(source: Source, others: Sequence[Source]) -> Counter[tuple[bytes, ...]]:
    """Count the names that one list defines twice, skipping code that OTHERS have unchanged."""
    repeated: Counter[tuple[bytes, ...]] = Counter()
    pending: list[tuple[Node, tuple[bytes, ...]]] = [(source.root, ())]
    while pending:
        node, scope = pending.pop()
        window = max(0, node.start - NEARBY), node.end + NEARBY
        if node.parent and any(other.text.find(node.text, *window) >= 0 for other in others):
            continue
        if node.type in source.language.lists:
            counts = Counter(name for child in node.parts for name in child.names)
            repeated.update({(*scope, name): n - 1 for name, n in counts.items() if n > 1})
        pending += [(child, scope + node.names[:1]) for child in node.parts]
    return repeated


def _require_nothing_dangling(result: Source, base: Source, ours: Source, theirs: Source) -> None:
    """Refuse a result that uses a name whose definition one side removed with all its uses."""
    if not result.language.jumps:
        return
    was, now, *sides = (set(WORD.findall(s.text)) for s in (base, result, ours, theirs))
    for name in sorted((was & now) - (sides[0] & sides[1])):
        if _defines(base, name) and not _defines(result, name) and _mentions(result, name):
            raise UnsettledError(f"One side removed {_text(name)}, which the other now uses.")


def _mentions(source: Source, name: bytes) -> list[list[Node]]:
    """Return the path to each token that is NAME."""
    paths = []
    offset = source.text.find(name)
    while offset >= 0:
        path = [*source.root.path_to(offset)]
        if path and path[-1].text == name:
            paths.append(path)
        offset = source.text.find(name, offset + len(name))
    return paths


def _defines(source: Source, name: bytes) -> bool:
    return any(name in node.names for path in _mentions(source, name) for node in path)


def _text(name: bytes) -> str:
    return name.decode(errors="replace")
