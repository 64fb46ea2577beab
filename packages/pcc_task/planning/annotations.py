"""The `(name: api; after: schema, auth)` that may end a list item, or its first line."""

import re
from typing import NamedTuple

_LONGEST = 4000
"""How much of a line's end is searched."""
_KEY = r"[*_`]*(name|after)[*_`]*\s*[:=][*_]*"
_GROUP = re.compile(rf"[*_`]*[(\[]\s*({_KEY}[^()\[\]]*)[)\]][*_`.]*\Z", re.IGNORECASE)
_QUOTES = "`'\"\u201c\u201d\u2018\u2019*"


class Annotated(NamedTuple):
    text: str
    name: str | None = None
    after: tuple[str, ...] = ()


def split(item: str) -> Annotated:
    """Return a list item without its annotations, and what they say."""
    first, newline, rest = item.partition("\n")
    head, tail = _cut(first), _cut(newline + rest)
    return Annotated(head.text + tail.text, head.name or tail.name, head.after + tail.after)


def _cut(text: str) -> Annotated:
    name, after = None, list[str]()
    while found := _GROUP.search(end := text.rstrip()[-_LONGEST:]):
        # A parenthesis that is glued to a word is code, as in `greet(name: str)`.
        if not re.fullmatch(r"[\s)\]]", end[: found.start()][-1:]):
            break
        text = text.rstrip().removesuffix(found[0]).rstrip()
        pieces = re.split(rf"(?:^|[\s,;]){_KEY}", found[1], flags=re.IGNORECASE)
        for key, value in zip(pieces[1::2], pieces[2::2], strict=True):
            if key.lower() == "name":
                name = _bare(value.strip().rstrip(",;"))
            else:
                after += filter(None, map(_bare, re.split(r"[,;&]|\sand\s", value)))
    return Annotated(text, name, tuple(after))


def _bare(word: str) -> str:
    return word.strip().strip(_QUOTES).strip()
