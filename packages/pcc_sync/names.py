"""Names are paths relative to the synced folder, with slashes. The folder itself is ""."""

import os
import re
from collections.abc import Iterable, Iterator

# HFS+ ignores these characters, and NTFS ignores trailing dots and spaces and has short names.
_INVISIBLE = "[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]*"
_GIT = re.compile(
    rf"(?:^|[/\\])(?:{_INVISIBLE.join(['', r'[.]', *'git', ''])}|git~1)[. ]*(?:[/\\:]|\Z)",
    re.IGNORECASE,
)
CONFLICT = ".pcc-conflict-"


def parent(name: str) -> str:
    return name.rpartition("/")[0]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def ancestors(name: str) -> Iterator[str]:
    """Yield the folders above NAME, from the top down."""
    end = name.find("/")
    while end > 0:
        yield name[:end]
        end = name.find("/", end + 1)


def folders_of(names: Iterable[str]) -> set[str]:
    """Return every folder above any of NAMES, but the top."""
    parents = {name.rpartition("/")[0] for name in names} - {""}
    return parents.union(*map(ancestors, parents))


def under(names: Iterable[str], folders: set[str]) -> list[str]:
    return [name for name in names if not folders.isdisjoint(ancestors(name))] if folders else []


def is_plain(name: str) -> bool:
    """Whether NAME stays inside the synced folder."""
    return "\0" not in name and {"", ".", ".."}.isdisjoint(name.split("/"))


def is_git(name: str) -> bool:
    """Whether some file system would take a part of NAME for `.git`."""
    return _GIT.search(name) is not None


def conflict_copy(name: str, tag: str) -> str:
    """Return the name under which the other version of NAME is kept, in at most 255 bytes."""
    folder, _, last = name.rpartition("/")
    while len(os.fsencode(last)) > 220:
        last = last[:-1]
    return join(folder, f"{last}{CONFLICT}{tag}")
