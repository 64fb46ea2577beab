"""What the order of a list's elements means, as far as the list's name tells."""

import re

from pcc_merge.resolver.language import Listing, Order
from pcc_merge.resolver.syntax import Node

_SET = re.compile(
    rb"\W*(?:__all__|__slots__|[\w.-]*(?:dependencies|requires?)|keywords|classifiers|required"
    rb"|exports|permissions)(?![\w.-])"
)
# In code, a list with one of these names may well be read by position.
_SET_IN_DATA = re.compile(
    rb"\W*(?:categories|features|members|workspaces|enum|tags|labels|needs|depends_on|authors"
    rb"|(?:extend-)?select)(?![\w.-])"
)
_TABLE_OF_SETS = re.compile(rb"\[(?:features|dependency-groups|[\w.-]*dependencies)\]")
_REPEATS = re.compile(rb"""(?:- +)?(?:["']?--?\w|[\d.]+$)""")
_CHAIN = re.compile(rb"(?i)middleware|interceptors|guards|pipeline|filters|before_?action|\.use\(")
_COLLECTION = re.compile(rb"(?:(?:[lL]ist|[sS]et|array)Of|(?:List|Set|Stream)\.of|asList)$")


def listing_of(node: Node) -> Listing | None:
    """Return how NODE lists its children, or None if it is no list."""
    listing = node.language.lists.get(node.type)
    if listing and listing.order in (Order.SEQUENCE, Order.ROWS):
        owners = _owners(node)
        if owners and _CHAIN.search(owners[0]):
            return listing._replace(order=Order.POSITIONS)
        if owners and _is_set(node, *owners):
            return listing._replace(order=Order.FREE)
    elif listing and _COLLECTION.search(node.source.text, max(0, node.start - 12), node.start):
        return listing._replace(order=Order.SEQUENCE)
    return listing


def _is_set(node: Node, name: bytes, table: bytes = b"") -> bool:
    in_data = node.language.is_data and (_SET_IN_DATA.match(name) or _TABLE_OF_SETS.match(table))
    # Flags and numbers repeat, whatever their list is called.
    return bool(in_data or _SET.match(name)) and not any(
        _REPEATS.match(part.text) for part in node.parts
    )


def _owners(node: Node) -> list[bytes]:
    """Return the key or the variable that NODE is the value of, and the TOML table around that."""
    owners: list[bytes] = []
    outer = node.parent
    while outer and not owners:
        if outer.type in outer.language.lists and "argument" not in outer.type:
            break
        if head := node.source.text[outer.start : min(node.start, outer.start + 100)].strip(
            b"- (\n"
        ):
            owners.append(head)
        outer = outer.parent
    return [*owners, outer.text[:100]] if owners and outer and outer.type == "table" else owners
