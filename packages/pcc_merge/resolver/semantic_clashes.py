"""Notice that two additions, which define no name in common, still lay claim to one thing."""

import re
from collections.abc import Iterator

from pcc_merge.resolver.items import Item
from pcc_merge.resolver.strategies import UnsettledError

_REQUIREMENT = re.compile(rb"""(?:- )?["']?([A-Za-z][\w.-]*)(?:\[.*\])? ?(?:[<>=~!]=.*|["'])""")
_LABEL = re.compile(rb"""\b(?:name|id)["']?[ \t]*[:=][ \t]*(["'].*?["']|\d+\b)""", re.IGNORECASE)
_BARE_LABEL = re.compile(rb"- (?:name|id): (.+)")
_ROUTE = re.compile(rb"""@?(\w+\.(?:get|post|put|patch|delete)\(\s*["']/.*?["'])""", re.IGNORECASE)
_NUMBER = re.compile(rb"(?:[\w :]+=|[\w\"']+:|\w*\() *(\d{1,9})(?![\w.])")


def refuse(one: list[Item], other: list[Item]) -> None:
    taken = {claim for item in one for claim in _claims(item)}
    for claim in (claim for item in other for claim in _claims(item) if claim in taken):
        raise UnsettledError(f"Both sides added {claim.decode(errors='replace')}, differently.")


def _claims(item: Item) -> Iterator[bytes]:
    """A dependency, a record's name, a route, or the next number of a series."""
    node = item.core
    if role := node.language.role(node):
        yield role
    if found := _ROUTE.match(node.text):
        yield found[1].replace(b"'", b'"') + b")"
    if (number := _number(item)) and _number(_before(item)) == number - 1:
        yield b"the number %d" % number
    if item.names or node.type.endswith(("statement", "declaration", "clause")):
        return
    if found := _REQUIREMENT.fullmatch(node.text):
        yield found[1]
    elif found := _BARE_LABEL.match(node.text) or _LABEL.search(node.text):
        yield found[1].strip(b"\"'\r")


def _before(item: Item) -> Item | None:
    previous = item.previous
    while previous and not previous.listed:
        previous = previous.previous
    return previous


def _number(item: Item | None) -> int | None:
    """The 2 of `B = 2`, `B: 2`, `B(2)` or `(2, "b")`."""
    found = _NUMBER.match(item.core.text) if item else None
    return int(found[1]) if found else None
