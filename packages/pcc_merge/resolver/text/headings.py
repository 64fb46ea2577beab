"""What a heading says: its release, or the kind of change that it lists."""

import re
from collections.abc import Hashable

UNRELEASED = "unreleased"
# In the order of keepachangelog.com.
CATEGORIES = (b"added", b"changed", b"deprecated", b"removed", b"fixed", b"security")

_UNRELEASED = re.compile(
    rb"\W*(?:version )?(?:unreleased|upcoming|next(?: release| version)?|in development"
    rb"|(?:main|master|head|develop)(?: \W*unreleased)?)\b(?:\W*$|\W+(?:releasedate|http|changes))"
)
_VERSION = re.compile(
    rb"\W*(?:(?:version|release|changes in|[\w-]+(?= v?\d+\.\d+\.\d)) +)?\W?v?"
    rb"(\d+(?:\.(?:\d+|x))+|\d{4}-\d\d-\d\d)([-.]?(?:a|b|alpha|beta|rc|pre|dev)[.\d]*)?(?!\w)"
)
_NEWEST = 1 << 62

Release = tuple[int, ...]


def key(title: bytes, *, in_changelog: bool) -> Hashable:
    """Return what a heading is known by. A release stays the same when it gets a date."""
    title = b" ".join(title.lower().split())
    if _UNRELEASED.match(title):
        return UNRELEASED
    return (release(title) if in_changelog else None) or title.strip(b"#=*_: ")


def release(title: bytes) -> Release | None:
    """Return numbers that sort as the releases do."""
    found = _VERSION.match(title)
    if not found:
        return None
    numbers = [_NEWEST if n == b"x" else int(n[:18]) for n in re.split(rb"[.-]", found[1])]
    numbers += [0] * (4 - len(numbers))
    if not found[2]:
        return (*numbers, _NEWEST)
    stage = found[2].lstrip(b"-.")[:1]
    return (*numbers, b"dabpr".index(stage), *(int(n[:18]) for n in re.findall(rb"\d+", found[2])))


def recency(heading_key: Hashable) -> Release | None:
    """Return numbers that grow with each release, or None if the heading names none."""
    if heading_key == UNRELEASED:
        return (_NEWEST,)
    return heading_key if isinstance(heading_key, tuple) else None
