"""Merge code that a side has put inside something larger, or taken out of it.

Part-by-part merging would pair the wrong parts there: were `f(x)` to become `g(f(x))` and
`f(x, y)`, it would hand `y` to `g`.
"""

import re

from pcc_merge.resolver.align import similarity
from pcc_merge.resolver.items import Item
from pcc_merge.resolver.strategies import Strategy, UnsettledError
from pcc_merge.resolver.syntax import Node

LEVELS = 4
CALL_ON_ITS_OWN_LINE = re.compile(rb"\r?\n\s*\.\w|\.\r?\n")
SETTER = re.compile(rb"^\s*\.?(\w+)\([^(),]*\)\.?\r?$", re.MULTILINE)
BRANCH = re.compile(rb"\s*(else\s+)?if\b")


def merge(base: Node, ours: Node, theirs: Node) -> tuple[Strategy, bytes] | None:
    """Return the merged text if a side wrapped BASE, and None if both edited it in place."""
    if not base.children or base.type in base.language.lists or base.language.is_data:
        return None
    if chained := _lengthened_by_both(base, ours, theirs):
        return chained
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
            return Strategy.TOKENS, other.text.join(around)
    if bool(_closer_inside(base, ours)) != bool(_closer_inside(base, theirs)):
        raise UnsettledError("One side unwrapped code that the other changed.")
    return None


def _lengthened_by_both(base: Node, ours: Node, theirs: Node) -> tuple[Strategy, bytes] | None:
    """Keep both new links of a chain of `else if` branches or of a builder's calls."""
    size = len(base.text)
    if ours.text.startswith(base.text) and theirs.text.startswith(base.text):
        one, other = ours.text[size:], theirs.text[size:]
        if _are_different_branches(one, other):
            return Strategy.ENTRIES, ours.text + other
        calls = CALL_ON_ITS_OWN_LINE.match(one) and CALL_ON_ITS_OWN_LINE.match(other)
        if calls and _are_different_calls(one, other):
            return Strategy.STATEMENTS, ours.text + other
    if ours.text.endswith(base.text) and theirs.text.endswith(base.text):
        one, other = ours.text[:-size], theirs.text[:-size]
        if _are_different_branches(one, other):
            return Strategy.ENTRIES, one + theirs.text
    return None


def _are_different_branches(one: bytes, other: bytes) -> bool:
    conditions = [
        {line.strip(b"} \t\r") for line in text.splitlines() if BRANCH.match(line.lstrip(b"} \t"))}
        for text in (one, other)
    ]
    return bool(BRANCH.match(one) and BRANCH.match(other)) and not conditions[0] & conditions[1]


def _are_different_calls(one: bytes, other: bytes) -> bool:
    """Refuse a setter that both sides call, as in `.timeout(1)` and `.timeout(2)`."""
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
