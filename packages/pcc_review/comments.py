"""Comments on the lines of a diff."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_common.vcs import git
from pcc_review import texts
from pcc_review.reviews import Review

_COUNT_LIMIT = 200
_TEXT_LIMIT = 4000
_PLACE = re.compile(r"(.+):(-?)([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?", re.S)


class Comment(NamedTuple):
    path: str
    line: int
    end_line: int
    side: str
    text: str
    outdated: str | None = None
    """The code that it was written on, if that has changed since."""

    def record(self) -> Record:
        return {name: value for name, value in self._asdict().items() if value is not None}


def parse(
    pairs: Sequence[tuple[str, str]], outdated: Sequence[tuple[str, str, str]] = ()
) -> list[Comment]:
    if len(pairs) + len(outdated) > _COUNT_LIMIT:
        raise UsageError(
            f"a report takes {_COUNT_LIMIT} comments at most. Put the rest in its text.",
            code="too_large",
        )
    return [_one(place, text) for place, text in pairs] + [
        _one(place, text)._replace(
            outdated=texts.checked(code, f"the code at {place}", _TEXT_LIMIT)
        )
        for place, code, text in outdated
    ]


def require_files(review: Review, comments: Sequence[Comment]) -> None:
    """Refuse a comment on a file that the asker's checkout does not have, and never had.

    The files of a box, or of a checkout that is gone, cannot be checked.
    """
    if review.box or review.task or not review.path or not os.path.isdir(review.path):
        return
    for path in dict.fromkeys(one.path for one in comments if one.outdated is None):
        if os.path.lexists(os.path.join(review.path, path)):
            continue
        if not git.ask(review.path, "rev-list", "-1", "HEAD", "--", f":(literal){path}"):
            raise UsageError(
                f"there is no file {path!r} in {review.path}. Give its path from that folder."
            )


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
