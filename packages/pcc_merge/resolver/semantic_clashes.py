"""Notice that two additions, which define no name in common, still lay claim to one thing."""

import re
from collections.abc import Iterator

from pcc_merge.resolver import branches, numbering
from pcc_merge.resolver.items import WORD, Item
from pcc_merge.resolver.strategies import UnsettledError

_REQUIREMENT = re.compile(rb"""(?:- )?["']?([A-Za-z][\w.-]*)(?:\[.*\])? ?[<>=~!]=.*""")
_BARE_REQUIREMENT = re.compile(rb"""["']([A-Za-z][\w.-]*)(?:\[.*\])?["']""")
_LABEL = re.compile(rb"""\b(?:name|id)["']?[ \t]*[:=][ \t]*(["'].*?["']|\d+\b)""", re.IGNORECASE)
_BARE_LABEL = re.compile(rb"- (?:name|id): (.+)")
_ROUTE = re.compile(
    rb"""@?(\w+\.(?:get|post|put|patch|delete)\((?=\s*./)|path\(|\{\s*path:|<Route\s+path=)"""
    rb"""\s*["'](.*?)["']""",
    re.IGNORECASE,
)
_HOOK = re.compile(rb"@\w+\.(?:middleware|(?:before|after)_\w*request)\b")
_ANNOTATION = re.compile(rb"(?:@|#?\[)([\w.:]+)")
_REPEATABLE = re.compile(rb"allow|warn|deny|serde|.*(?:Data|Case|Row|Param|Response|Tag)")


def refuse(one: list[Item], other: list[Item]) -> None:
    taken = {claim for item in one for claim in _claims(item)}
    for claim in (claim for item in other for claim in _claims(item) if claim in taken):
        raise UnsettledError(f"Both sides added {claim.decode(errors='replace')}, differently.")
    _refuse_overlapping_routes(one, other)
    branches.require_exclusive(one, other)
    if one and other:
        _refuse_shared_numbers(one, other)
        if any(a.core.language.order_matters(a.core, b.core) for a in one for b in other):
            raise UnsettledError("Both sides added entries of which the later one wins.")


def label(item: Item) -> bytes | None:
    """Return the `name` or `id` of a record."""
    found = _BARE_LABEL.match(item.core.text) or _LABEL.search(item.core.text)
    return found[1].strip(b"\"'\r") if found else None


def _claims(item: Item) -> Iterator[bytes]:
    """Yield what only one item may have: a dependency, a record's name, an annotation."""
    node = item.core
    if role := node.language.role(node):
        yield role
    if _HOOK.match(node.text):
        yield b"middleware"
    if re.search("annotation|attribute", node.type) and (found := _ANNOTATION.match(node.text)):
        if found[1] == b"derive":
            yield from WORD.findall(node.text)[1:]
        elif _REPEATABLE.fullmatch(found[1]):
            yield from re.findall(rb"\w+(?= *=)", node.text)
        else:
            yield found[0]
    elif not item.names and not node.type.endswith(("statement", "declaration", "clause")):
        if found := _REQUIREMENT.fullmatch(node.text) or _BARE_REQUIREMENT.fullmatch(node.text):
            yield found[1]
        elif name := label(item):
            yield name


def _refuse_overlapping_routes(one: list[Item], other: list[Item]) -> None:
    mine, yours = (
        [*filter(None, (_ROUTE.match(i.core.text) for i in run))] for run in (one, other)
    )
    for a, b in ((a, b) for a in mine for b in yours if a[1].split() == b[1].split()):
        first, second = a[2].split(b"/"), b[2].split(b"/")
        if len(first) == len(second) and all(
            x == y or x[:1] in (b":", b"{", b"<", b"*") or y[:1] in (b":", b"{", b"<", b"*")
            for x, y in zip(first, second, strict=True)
        ):
            raise UnsettledError(f"Both sides added a route for {a[2].decode(errors='replace')}.")


def _refuse_shared_numbers(one: list[Item], other: list[Item]) -> None:
    first = one[0]
    others = [item for item in first.siblings() if item.core.type == first.core.type]
    others = [item for item in others if item not in one]
    if first.names:
        # Only the nearest of a file's constants or a table's keys are likely to form a series.
        others = [item for item in others if item.start < first.start][-3:]
    elif first.core.type.endswith("statement"):
        return
    texts = ([_numbered_text(item) for item in run] for run in (one, other, others))
    numbering.refuse_shared(*texts, among_keys=bool(first.names))


def _numbered_text(item: Item) -> bytes:
    """Return the text in which ITEM may have a number, with the same name as every other item."""
    notes = [node.text for node in item.before if not node.is_comment]
    text = item.core.text
    if item.is_definition and re.search("func|method|class|decorated|statement", item.core.type):
        return b"\n".join([*notes, *re.findall(rb"(?m)^\s*[@\[].*", text[:300])])
    return b"\n".join([*notes, text.replace(item.names[0], b"name", 1) if item.names else text])
