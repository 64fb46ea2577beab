"""The `(name: api; after: schema, auth)` that may end the first line of a task in a list."""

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
    name, after = None, list[str]()
    # A parenthesis that is glued to a word is code, as in `greet(name: str)`.
    while (found := _GROUP.search(tail := first.rstrip()[-_LONGEST:])) and (
        tail[: found.start()][-1:].isspace() or tail[: found.start()].endswith((")", "]"))
    ):
        first = first.rstrip().removesuffix(found[0]).rstrip()
        pieces = re.split(rf"(?:^|[\s,;]){_KEY}", found[1], flags=re.IGNORECASE)
        for key, value in zip(pieces[1::2], pieces[2::2], strict=True):
            if key.lower() == "name":
                name = _bare(value.strip().rstrip(",;"))
            else:
                after += filter(None, map(_bare, re.split(r"[,;&]|\sand\s", value)))
    return Annotated(first + newline + rest, name, tuple(after))


def _bare(word: str) -> str:
    return word.strip().strip(_QUOTES).strip()
