"""Which paths some work touches: work whose footprints do not meet need not be merged."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Footprint(NamedTuple):
    paths: frozenset[str]
    """What changed, and the folders that may have been moved away."""
    folders: frozenset[str]
    """The folders above those."""

    def meets(self, other: "Footprint") -> bool:
        return not (
            self.paths.isdisjoint(other.paths)
            and self.paths.isdisjoint(other.folders)
            and self.folders.isdisjoint(other.paths)
        )


def of(changes: Mapping[str, str], top: str | None = None) -> Footprint:
    """CHANGES gives git's letter for each path. TOP is the checkout, if it has one."""
    thinned = _above(path for path, how in changes.items() if how == "D")
    gone = {folder for folder in thinned if not top or _is_gone(os.path.join(top, folder))}
    return Footprint(frozenset(changes.keys() | gone), frozenset(_above(changes)))


def meeting(footprints: Sequence[Footprint]) -> list[tuple[int, int]]:
    """The positions of each two that meet, in order, found without trying every pair."""
    changers = defaultdict(list)
    for position, footprint in enumerate(footprints):
        for path in footprint.paths:
            changers[path].append(position)
    pairs = {
        (min(one, other), max(one, other))
        for one, footprint in enumerate(footprints)
        for path in footprint.paths | footprint.folders
        for other in changers.get(path, ())
        if other != one
    }
    return sorted(pairs)


def _above(paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        folder = path
        while (folder := folder.rpartition("/")[0]) and folder not in folders:
            folders.add(folder)
    return folders


def _is_gone(folder: str) -> bool:
    return not any(files for _, _, files in os.walk(folder))
