"""Refuse a result in which a name that one side uses no longer means what it did there."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pcc_merge.resolver.items import WORD
from pcc_merge.resolver.language import Order
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.syntax import Source

if TYPE_CHECKING:
    from tree_sitter import Node as RawNode

MOST_USES = 300
_VARIABLES = ("identifier", "simple_identifier", "variable_name", "shorthand_property_identifier")
_FUNCTION = re.compile(
    "function_(?!declarator|value|body|call)|method$|method_decl|lambda|closure_e|func_l|arrow|constructor_d|^do_block|init_decl|^source_file"
)
_GROUPS = re.compile("pattern|^expression_list|declarator$|^tuple$|^variable_declaration$")
_LOOP = re.compile("^for|_clause$")


def require_same_bindings(result: Source, base: Source, ours: Source, theirs: Source) -> None:
    """Compare how often each name is used where no local variable or parameter explains it."""
    sources = result, base, ours, theirs
    now, was, one, two = (Counter(WORD.findall(source.text)) for source in sources)
    changed = ((one - was) + (was - one)).keys() & ((two - was) + (was - two)).keys()
    # A declaration that moved leaves the counts as they were.
    lines = [set(source.text.splitlines()) for source in sources[1:]]
    touched = [set(WORD.findall(b" ".join(side ^ lines[0]))) for side in lines[1:]]
    for name in sorted(changed | (touched[0] & touched[1])):
        if not 0 < now[name] <= MOST_USES or name[:1].isdigit():
            continue
        merged, before, mine, yours = _unbound_in_each(sources, name)
        freed = merged > max(mine, yours, mine + yours - before)
        captured = before <= min(mine, yours) and merged < max(mine, yours)
        if freed or captured:
            text = name.decode(errors="replace")
            raise UnsettledError(
                f"One side changed where {text} is defined, and the other uses it."
            )


def _unbound_in_each(sources: Sequence[Source], name: bytes) -> Iterator[int]:
    """Yield each source's count. A top-level item that they share is read only once."""
    counts: dict[bytes, int] = {}
    for source in sources:
        total = 0
        for item in source.tree.root_node.children:
            if name in (text := source.text[item.start_byte : item.end_byte]):
                if text not in counts:
                    counts[text] = _unbound(source, item, name)
                total += counts[text]
        yield total


def _unbound(source: Source, item: "RawNode", name: bytes) -> int:
    uses = [*_occurrences(source, item, name)]
    scopes = [scope for use in uses if (scope := _scope_of_binding(source, use)) and scope.parent]
    return sum(
        not any(scope.start_byte <= use.start_byte < scope.end_byte for scope in scopes)
        for use in uses
    )


def _occurrences(source: Source, item: "RawNode", name: bytes) -> Iterator["RawNode"]:
    """Yield each place where NAME is a variable, and not a member or a keyword argument."""
    word = re.compile(re.escape(name) + rb"(?![\w$])")
    for found in word.finditer(source.text, item.start_byte, item.end_byte):
        start = found.start()
        if WORD.match(source.text[start - 1 : start]) or source.text[start - 1 : start] == b".":
            continue
        source.budget.spend(1)
        node = item.descendant_for_byte_range(*found.span())
        if node and node.type.removesuffix("_pattern") in _VARIABLES and node.parent:
            is_label = "argument" in node.parent.type and _field(node) == "name"
            if not is_label:
                yield node


def _field(node: "RawNode") -> str | None:
    parent = node.parent
    fields = ("name", "type", "value", "right", "default_value", "left", "pattern", "parameter")
    return next((f for f in fields if parent and node in parent.children_by_field_name(f)), None)


def _scope_of_binding(source: Source, node: "RawNode") -> "RawNode | None":
    """Return the code in which NODE gives its name a value, or None if it only uses the name."""
    language = source.language
    while parent := node.parent:
        field = _field(node)
        if field in ("type", "right", "default_value") or (
            field == "value" and "pair" not in parent.type
        ):
            return None
        if "parameter" in parent.type or field == "parameter":
            return _enclosing(source, parent, blocks=False)
        if _LOOP.search(parent.type) and field in ("left", "pattern", "name"):
            return _enclosing(source, parent, blocks=not language.function_scoped)
        declares = language.function_scoped or re.search("declar|spec", parent.type)
        if declares and parent.type in language.assignments:
            targets = parent.children_by_field_name(language.assignments[parent.type])
            if node in targets or not targets:
                return _enclosing(source, parent, blocks=not language.function_scoped)
        if not _GROUPS.search(parent.type):
            return None
        node = parent
    return None


def _enclosing(source: Source, node: "RawNode", *, blocks: bool) -> "RawNode":
    while not _FUNCTION.search(node.type) and node.parent:
        node = node.parent
        listing = source.language.lists.get(node.type)
        is_block = listing and listing.order in (Order.STEPS, Order.FREE)
        if blocks and is_block and not node.type.endswith(("_declaration", "spec_list")):
            break
    return node
