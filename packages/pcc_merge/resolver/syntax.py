"""Syntax trees, read lazily and evened out across grammars."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from pcc_merge.resolver.language import Language, Names
from pcc_merge.resolver.limits import MAX_DEPTH, MAX_FAULT, MAX_SCANNED, Budget, TooLargeError

if TYPE_CHECKING:
    import tree_sitter

BOM = b"\xef\xbb\xbf"
_PIECE = 4096


class Source:
    """A parsed text."""

    def __init__(self, text: bytes, language: Language, like: Source | None = None) -> None:
        """Parse TEXT, reusing what it shares with LIKE."""
        self.text = text
        self.language = language
        self.budget: Budget = like.budget if like else Budget()
        self.budget.spend(len(text) // 200)
        # The versions of a file share most of their items, and naming one is slow.
        self.known_names: dict[tuple[str, int, bytes], Names] = like.known_names if like else {}
        old = like._edited_to(text) if like else None
        self.tree: tree_sitter.Tree = _parse(text, language, old)

    @property
    def parses(self) -> bool:
        return not self.tree.root_node.has_error

    @cached_property
    def faults(self) -> list[tree_sitter.Node]:
        """The places where the grammar fails."""
        faults, pending = [], [self.tree.root_node]
        while pending:
            raw = pending.pop()
            if raw.is_error or raw.is_missing:
                faults.append(raw)
            elif raw.has_error:
                self.budget.spend(raw.child_count // 10)
                pending += raw.children or ()
                faults += () if raw.children else [raw]
        return faults

    @cached_property
    def is_readable(self) -> bool:
        """Whether it parses, apart from short stretches that are known to be beyond the grammar."""
        excuse = self.language.beyond_grammar
        return all(
            excuse
            and raw.end_byte - raw.start_byte <= MAX_FAULT
            and re.search(excuse, self.lines_around(raw, 2))
            for raw in self.faults
        )

    def lines_around(self, raw: tree_sitter.Node, more: int = 0) -> bytes:
        """Return the whole lines that RAW lies on, and MORE lines on either side."""
        start, end = raw.start_byte, raw.end_byte - 1
        for _ in range(more + 1):
            start = max(0, self.text.rfind(b"\n", 0, start))
            end = self.text.find(b"\n", end + 1) % (len(self.text) + 1)
        return self.text[start:end].strip()

    @cached_property
    def root(self) -> Node:
        start = len(BOM) if self.text.startswith(BOM) else 0
        return Node(self, self.tree.root_node, None, start, len(self.text))

    def _edited_to(self, text: bytes) -> tree_sitter.Tree:
        start, tail = shared_ends(self.text, text)
        old_end, new_end = len(self.text) - tail, len(text) - tail
        tree = self.tree.copy()
        points = _point(text, start), _point(self.text, old_end), _point(text, new_end)
        tree.edit(start, old_end, new_end, *points)
        return tree


class Node:
    """A syntax node, without the white space that some grammars count as part of it."""

    def __init__(
        self, source: Source, raw: tree_sitter.Node, parent: Node | None, start: int, end: int
    ) -> None:
        self.source = source
        self.raw = raw
        self.parent = parent
        self.type = raw.type
        self.depth: int = parent.depth + 1 if parent else 0
        text = source.text[start:end].lstrip()
        self.text = text.rstrip()
        self.start = end - len(text)
        self.end = self.start + len(self.text)

    @property
    def language(self) -> Language:
        return self.source.language

    @property
    def is_comment(self) -> bool:
        return self.type.endswith(("comment", "Comment"))

    @property
    def margin(self) -> bytes:
        """What stands before this node on its line."""
        text = self.source.text
        return text[text.rfind(b"\n", 0, self.start) + 1 : self.start].removeprefix(BOM)

    @property
    def indent(self) -> bytes:
        margin = self.margin
        return margin[: len(margin) - len(margin.lstrip())]

    @cached_property
    def names(self) -> Names:
        key = self.parent.type if self.parent else "", self.depth, self.text
        if key not in self.source.known_names:
            self.source.known_names[key] = self.language.names(self)
        return self.source.known_names[key]

    @cached_property
    def children(self) -> list[Node]:
        """The parts of this node. A token has none, nor has a literal or a comment."""
        is_token = self.is_comment or self.type in self.language.atoms or self.raw.is_error
        if is_token or self.depth >= MAX_DEPTH:
            return []
        children = [child for child in self._read_children() if child.text]
        ends = [self.start, *(child.end for child in children)]
        starts = [*(child.start for child in children), self.end]
        # Text that no child covers is a token which the grammar hides.
        hidden = any(self.source.text[a:b].strip() for a, b in zip(ends, starts, strict=True))
        return [] if hidden else children

    def path_to(self, offset: int) -> Iterator[Node]:
        """Yield this node and its descendants that hold the byte at OFFSET, outermost first."""
        node = self
        while node.start <= offset < node.end:
            yield node
            index = bisect_right(node.children, offset, key=lambda child: child.start)
            if not index:
                return
            node = node.children[index - 1]

    def field(self, name: str) -> Node | None:
        return next(iter(self.fields(name)), None)

    def fields(self, name: str) -> list[Node]:
        wanted = {raw.id for raw in self.raw.children_by_field_name(name)}
        return [child for child in self.children if child.raw.id in wanted] if wanted else []

    def texts(self, field: str) -> Names:
        return tuple(node.text for node in self.fields(field))

    def of_type(self, *types: str) -> list[Node]:
        return [child for child in self.children if child.type in types]

    @property
    def parts(self) -> list[Node]:
        """The children that are neither punctuation, keywords nor comments."""
        return [child for child in self.children if child.raw.is_named and not child.is_comment]

    def _read_children(self) -> Iterator[Node]:
        self.source.budget.spend(self.raw.child_count)
        raws = self.raw.children[::-1]
        while self.type in self.language.flattened and raws[-1].type == self.type:
            self.source.budget.spend(raws[-1].child_count)
            raws += raws.pop().children[::-1]
        for raw in reversed(raws):
            strays = _stray_comments(raw) if raw.type in self.language.open_ended else []
            end = strays[0].start_byte if strays else raw.end_byte
            yield self._child(raw, end)
            yield from (self._child(stray, stray.end_byte) for stray in strays)

    def _child(self, raw: tree_sitter.Node, end: int) -> Node:
        return Node(self.source, raw, self, max(raw.start_byte, self.start), min(end, self.end))


def alike(one: Node, other: Node) -> bool:
    """Say whether two nodes differ in white space at most."""
    if one.text == other.text:
        return True
    if one.type != other.type or b"".join(one.text.split()) != b"".join(other.text.split()):
        return False
    if one.is_comment:
        return one.text.split() == other.text.split()
    parts, others = one.children, other.children
    return 0 < len(parts) == len(others) and all(map(alike, parts, others))


def shared_ends(one: bytes, other: bytes) -> tuple[int, int]:
    """Return how many bytes two texts share at the start, and then at the end."""
    sizes = range(1, min(len(one), len(other)) + 1)
    head = bisect_right(sizes, False, key=lambda size: one[:size] != other[:size])
    sizes = sizes[: len(sizes) - head]
    return head, bisect_right(sizes, False, key=lambda size: one[-size:] != other[-size:])


def _stray_comments(raw: tree_sitter.Node) -> list[tree_sitter.Node]:
    """Return the comments at the end of RAW that are indented no deeper than it is."""
    column = raw.start_point[1]
    strays: list[tree_sitter.Node] = []
    pending = [raw]
    while pending:
        last = pending.pop()
        if last.type == "comment" and last.start_point[1] <= column:
            strays.append(last)
        elif last.child_count:
            pending.extend(last.children)
        else:
            break
    return strays[::-1]


def _point(text: bytes, offset: int) -> tuple[int, int]:
    return text.count(b"\n", 0, offset), offset - text.rfind(b"\n", 0, offset) - 1


def _parse(text: bytes, language: Language, old: tree_sitter.Tree | None) -> tree_sitter.Tree:
    import tree_sitter

    scanned = 0

    def read(offset: int, _point: object) -> bytes:
        nonlocal scanned
        piece = text[offset : offset + _PIECE] if scanned <= MAX_SCANNED else b""
        scanned += len(piece)
        return piece

    # A parser serves one thread, so each text gets its own.
    parser = tree_sitter.Parser(tree_sitter.Language(language.grammar()))
    tree = parser.parse(read, old) if old else parser.parse(read)
    if scanned > MAX_SCANNED:
        raise TooLargeError
    return tree
