"""Comments on the lines of a diff."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_review import texts

_COUNT_LIMIT = 200
_TEXT_LIMIT = 4000
_PLACE = re.compile(r"(.+):(-?)([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?", re.S)


class Comment(NamedTuple):
    path: str
    line: int
    end_line: int
    side: str
    text: str


def parse(pairs: Sequence[tuple[str, str]]) -> list[Comment]:
    if len(pairs) > _COUNT_LIMIT:
        raise UsageError(
            f"a report takes {_COUNT_LIMIT} comments at most. Put the rest in its text.",
            code="too_large",
        )
    return [_one(place, text) for place, text in pairs]


def _one(place: str, text: str) -> Comment:
    found = _PLACE.fullmatch(texts.checked(place, "a comment's path", 4096))
    if not found or int(found[4] or found[3]) < int(found[3]):
        raise UsageError(
            f"{place!r} is not a place in a diff. Write PATH:12, PATH:10-14, "
            "or PATH:-12 for a removed line."
        )
    if not (text := texts.checked(text, f"the comment on {place}", _TEXT_LIMIT)):
        raise UsageError(f"the comment on {place} is empty. Give it some text.")
    path, removed, first, last = found.groups()
    return Comment(path, int(first), int(last or first), "old" if removed else "new", text)
