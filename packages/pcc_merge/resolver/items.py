"""Cut a node's children into items: each with its comments, attributes and separator."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pcc_merge.resolver.language import Listing, Names
from pcc_merge.resolver.syntax import Node, alike

WORD = re.compile(rb"[\w$\x80-\xff]+")


class Item:
    """What moves as one when a list is merged."""

    def __init__(self, core: Node, before: Sequence[Node] = (), *, listed: bool = False) -> None:
        self.core = core
        self.before = list(before)
        self.separator: Node | None = None
        self.after: list[Node] = []
        self.listed = listed  # as against a bracket, a heading or a comment that stands alone
        self.previous: Item | None = None
        self.next: Item | None = None

    @property
    def nodes(self) -> list[Node]:
        return [*self.before, self.core, *self.after]

    @property
    def start(self) -> int:
        return self.nodes[0].start

    @property
    def end(self) -> int:
        return max(self.nodes[-1].end, (self.separator or self.core).end)

    @property
    def gap(self) -> bytes:
        """The white space before this item."""
        return self.core.source.text[self.previous.end : self.start] if self.previous else b""

    @cached_property
    def text(self) -> bytes:
        return b"\n".join(node.text for node in self.nodes)

    @property
    def bare(self) -> bytes:
        """Its text, with one space for any white space."""
        return b" ".join(self.text.split())

    @cached_property
    def words(self) -> Counter[bytes]:
        return Counter(WORD.findall(self.core.text))

    @property
    def names(self) -> Names:
        return self.core.names if self.listed else ()

    @cached_property
    def is_import(self) -> bool:
        node: Node | None = self.core
        while node and not node.language.is_import(node):
            node = node.parent
        return self.listed and node is not None

    @property
    def is_definition(self) -> bool:
        return bool(self.names) and b"\n" in self.core.text

    def siblings(self) -> list[Item]:
        """Return the listed items of this one's list, itself among them."""
        first = self
        while first.previous:
            first = first.previous
        items = [first]
        while items[-1].next:
            items.append(items[-1].next)
        return [item for item in items if item.listed]

    def is_like(self, other: Item) -> bool:
        mine, theirs = self.nodes, other.nodes
        return len(mine) == len(theirs) and all(map(alike, mine, theirs))


class Slot(NamedTuple):
    """One item of the result, as each version has it."""

    base: Item | None
    ours: Item | None
    theirs: Item | None

    @property
    def item(self) -> Item:
        item = self.ours or self.theirs
        assert item
        return item


def plain(nodes: Sequence[Node]) -> list[Item]:
    return _linked([Item(node) for node in nodes])


def split(versions: Sequence[Sequence[Node]], listing: Listing) -> list[list[Item]]:
    """Cut the children that base, ours and theirs have into items."""
    base, *sides = lists = [_split(nodes, listing, ()) for nodes in versions]
    headings = {text for side in sides for text in _headings(base, side)}
    return [_split(nodes, listing, headings) for nodes in versions] if headings else lists


def _headings(base: list[Item], side: list[Item]) -> list[bytes]:
    """Find comments that SIDE left in place while it put something new under them."""
    bare = {item.core.text for item in side if not item.before}
    kept = {node.text for item in side for node in item.before if node.is_comment}
    return [
        node.text
        for item in base
        if item.core.text in bare
        for node in item.before
        if node.text in kept
    ]


def _split(nodes: Sequence[Node], listing: Listing, headings: Collection[bytes]) -> list[Item]:
    items: list[Item] = []
    waiting: list[Node] = []
    opened = not listing.opens_at
    separators = [listing.separator] if listing.separator else [b",", b";"]
    for node in nodes:
        last = items[-1] if items and items[-1].listed and not waiting else None
        if node.text in separators and last and not last.separator and not last.after:
            last.separator = node
        elif (
            node.is_comment and last and b"\n" not in node.source.text[last.end : node.start]
        ) or (node.type == "heredoc_body" and last):
            last.after.append(node)
        elif node.is_comment or node.language.is_prefix(node):
            waiting.append(node)
        else:
            listed = opened and node.raw.is_named and node.type != listing.closes_at
            listed = listed and node.type != "line_continuation"
            loose = _count_loose([*waiting, node], headings) if listed else len(waiting)
            items += map(Item, waiting[:loose])
            items.append(Item(node, waiting[loose:], listed=listed))
            waiting = []
            opened = (opened or node.type == listing.opens_at) and node.type != listing.closes_at
    return _linked([*items, *map(Item, waiting)])


def _count_loose(nodes: list[Node], headings: Collection[bytes]) -> int:
    """Count the first NODES that do not belong to the last one."""
    loose = 0
    for count, (node, following) in enumerate(pairwise(nodes), 1):
        if not node.is_comment:
            break
        if node.text in headings or node.source.text.count(b"\n", node.end, following.start) > 1:
            loose = count
    return loose


def _linked(items: list[Item]) -> list[Item]:
    for item, following in pairwise(items):
        item.next, following.previous = following, item
    return items
