"""Merge code that a side has put inside something larger, or taken out of it.

Part-by-part merging would pair the wrong parts there: were `f(x)` to become `g(f(x))` and
`f(x, y)`, it would hand `y` to `g`.
"""

import re

from pcc_merge.resolver import branches
from pcc_merge.resolver.align import similarity
from pcc_merge.resolver.expressions import CALL_ON_ITS_OWN_LINE
from pcc_merge.resolver.items import Item
from pcc_merge.resolver.strategies import Guess, Strategy, UnsettledError
from pcc_merge.resolver.syntax import Node

LEVELS = 4
SETTER = re.compile(rb"^\s*\.?(\w+)\([^(),]*\)\.?\r?$", re.MULTILINE)
BRANCH = re.compile(rb"\s*(else\s+)?if\b")
CONDITION = re.compile(rb"(?:^\s*|\belse\s+)if\b\s*([^{]*?)\s*\{")
# Calls that declare a part of what is built. Others, such as `filter` and `use`, act in order.
DECLARES = re.compile(
    rb"(?:args?|(?:add|required)?_?(?:[oO]ption|[cC]ommand|[fF]ield)|subcommand|alias|set[A-Z_]\w*)"
)

Pieces = list[Strategy | Guess | bytes]


def merge(base: Node, ours: Node, theirs: Node) -> Pieces | None:
    """Return the merged text if a side wrapped BASE, and None if both edited it in place."""
    if not _can_be_wrapped(base):
        return None
    for side, other in ((ours, theirs), (theirs, ours)):
        if inner := _closer_inside(side, base):
            twice = side.text.count(base.text) != 1
            if twice or inner.text != base.text or other.type != base.type:
                raise UnsettledError("One side wrapped code that the other changed.")
            if _closer_inside(other, base):
                raise UnsettledError("Both sides wrapped the same code.")
            if b"\n" in other.text and inner.indent != other.indent:
                raise UnsettledError("One side indented code that the other changed.")
            text = side.source.text
            around = text[side.start : inner.start], text[inner.end : side.end]
            return [Strategy.TOKENS, other.text.join(around)]
    if bool(_closer_inside(base, ours)) != bool(_closer_inside(base, theirs)):
        raise UnsettledError("One side unwrapped code that the other changed.")
    return None


def _can_be_wrapped(node: Node) -> bool:
    return (
        bool(node.children) and node.type not in node.language.lists and not node.language.is_data
    )


def lengthened_by_both(base: Node, ours: Node, theirs: Node) -> Pieces | None:
    """Keep both new links of a chain of `else if` branches or of a builder's calls."""
    if not _can_be_wrapped(base):
        return None
    size = len(base.text)
    if ours.text.startswith(base.text) and theirs.text.startswith(base.text):
        one, other = ours.text[size:], theirs.text[size:]
        if _are_different_branches(one, other):
            return [ours.text[:-1], Strategy.ENTRIES, ours.text[-1:] + other]
        calls = CALL_ON_ITS_OWN_LINE.match(one) and CALL_ON_ITS_OWN_LINE.match(other)
        if calls and _are_different_calls(one, other):
            return [ours.text[:-1], Strategy.STATEMENTS, Guess(), ours.text[-1:] + other]
    if ours.text.endswith(base.text) and theirs.text.endswith(base.text):
        one, other = ours.text[:-size], theirs.text[:-size]
        if _are_different_branches(one, other):
            return [Strategy.ENTRIES, one + theirs.text]
    return None


def _are_different_branches(one: bytes, other: bytes) -> bool:
    if not (BRANCH.match(one) and BRANCH.match(other)):
        return False
    if not branches.conditions_exclude(*map(_conditions, (one, other))):
        raise UnsettledError("Both sides added a branch, and one may hide the other.")
    return True


def _conditions(text: bytes) -> list[bytes]:
    """Return the conditions of a chain's own branches, without those nested in their blocks."""
    matches = CONDITION.finditer(text)
    return [
        m[1] for m in matches if text.count(b"{", 0, m.start()) == text.count(b"}", 0, m.start())
    ]


def _are_different_calls(one: bytes, other: bytes) -> bool:
    """Say whether both only declare things, and set nothing twice, as `.setSize(1)` would."""
    for text in (one, other):
        calls = re.findall(rb"\n(\s*)(?:\.|->)?(\w+)\(", text)
        if not calls or not all(
            DECLARES.fullmatch(n) for indent, n in calls if indent == calls[0][0]
        ):
            return False
    setters = set(SETTER.findall(one)) & set(SETTER.findall(other))
    return one not in other and other not in one and not setters


def _closer_inside(outer: Node, model: Node) -> Node | None:
    """Return the node inside OUTER that is more like MODEL than OUTER itself is."""
    if len(outer.text) <= len(model.text):
        return None
    level, candidates = [outer], []
    least = len(model.text) // 2
    for _ in range(LEVELS):
        level = [part for node in level for part in node.parts if len(part.text) > least]
        candidates += [node for node in level if node.type == model.type]
    exact = [node for node in candidates if node.text == model.text]
    if exact or not candidates or _lead(outer) == _lead(model):
        return exact[0] if exact else None
    wanted = Item(model)
    best = max([outer, *candidates], key=lambda node: similarity(Item(node), wanted))
    return None if best is outer else best


def _lead(node: Node) -> tuple[str, bytes]:
    """Return what a node is known by: a condition, a key, the function that it calls."""
    kind = node.type
    while len(node.parts) == 1:
        node = node.parts[0]
    return kind, next(iter(node.parts), node).text
