"""Refuse two changes inside one expression: each was written for the expression as it was."""

import re
from collections.abc import Iterator
from itertools import pairwise

from pcc_merge.resolver import list_order
from pcc_merge.resolver.language import Order
from pcc_merge.resolver.strategies import UnsettledError
from pcc_merge.resolver.syntax import Node

CALL_ON_ITS_OWN_LINE = re.compile(rb"\r?\n\s*(?:\.|->)\w|\.\r?\n")
_EXPRESSION = re.compile(
    "(?:_expression|_operator|_invocation|arguments|argument_list|expression_list|_comprehension)$"
    "|^(?:call|attribute|subscript|slice|await|binary|unary|conditional|command|pipeline|tuple)$"
    "|^(?:test_command|element_reference|conditional_type|generic_type|type_parameter)$"
)
# These hold statements or name a variable, though some grammars call them expressions.
_STATEMENT = re.compile("assign|function|lambda|closure|^(?:if|for|while|loop|match|when|switch)_")


def refuse_two_changes(base: Node, ours: Node, theirs: Node) -> None:
    nodes = base, ours, theirs
    if all(node.type == "for_statement" for node in nodes):
        heads = {b"".join(w for part in n.children[:-1] for w in part.text.split()) for n in nodes}
        if len(heads) == 3:
            raise UnsettledError("Both sides changed the head of one loop.")
    if base.language.is_data or not any(map(_is_expression, nodes)) or _is_long_chain(base):
        return
    was, one, other = (tuple(_tokens(node)) for node in nodes)
    if len({was, one, other}) == 3:
        raise UnsettledError("Both sides changed one expression.")


def _is_expression(node: Node) -> bool:
    is_statement = _STATEMENT.search(node.type) and "call" not in node.type
    is_code = node.type != "attribute" or not node.parent or "attribute" not in node.parent.type
    return (
        bool(_EXPRESSION.search(node.type)) and not is_statement and is_code and not _is_list(node)
    )


def _is_list(node: Node) -> bool:
    """Say whether NODE is a block or a collection, whose items are merged one by one."""
    listing = list_order.listing_of(node)
    if node.language.has_rows(node):
        return True
    if listing and listing.order is Order.ROWS:
        return b"\n" in node.text
    return listing is not None and listing.order is not Order.POSITIONS


def _is_long_chain(node: Node) -> bool:
    """Say whether NODE is a builder's calls, one to a line. Each call then counts by itself."""
    is_link = "binary" not in node.type and "operator" not in node.type
    for _ in range(2):
        between = pairwise(node.children)
        text = node.source.text
        if any(CALL_ON_ITS_OWN_LINE.search(text, a.end - 1, b.start + 3) for a, b in between):
            return is_link
        node = next(iter(node.parts), node)
    return False


def _tokens(node: Node) -> Iterator[bytes]:
    """Yield the tokens of NODE, without its blocks, collections and named arguments."""
    if not node.children:
        if node.text not in (b",", b";", b"(", b")") and not node.is_comment:
            yield node.text.replace(b"'", b'"')
        return
    for child in node.children:
        is_named = node.type in node.language.lists and (
            child.names or child.language.is_placeless(child)
        )
        if not (is_named or _is_list(child) or child.type.endswith("parameters")):
            yield from _tokens(child)
