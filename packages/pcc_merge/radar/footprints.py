"""Which paths some work touches: work whose footprints do not meet need not be merged."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pcc_merge.inspection import migrations

# No file has this name. Any two migrations of one folder meet at it.
_ANY_MIGRATION = "\0"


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
    """Make the footprint of CHANGES, git's letter for each path. TOP is their checkout, if any."""
    thinned = _above(path for path, how in changes.items() if how == "D")
    gone = {folder for folder in thinned if not top or _is_gone(os.path.join(top, folder))}
    return Footprint(frozenset(changes.keys() | gone), frozenset(_above(changes)))


def with_migrations(footprint: Footprint, untracked_folders: Sequence[str] = ()) -> Footprint:
    """Widen a footprint, so that it meets any other that has a migration in the same folder."""
    paths = footprint.paths.union(untracked_folders)
    likely = {folder for folder in footprint.folders if migrations.may_hold_any(folder)}
    suspects = [p for p in paths if p.endswith(".sql") or (likely and os.path.dirname(p) in likely)]
    marks = map(_migration_mark, (*suspects, *(f"{f}/up.sql" for f in untracked_folders)))
    added = {*untracked_folders, *filter(None, marks)}
    return Footprint(paths | added, footprint.folders | _above(added))


def _migration_mark(path: str) -> str | None:
    place = migrations.place(path)
    return os.path.join(place.folder, _ANY_MIGRATION) if place else None


class Crowd:
    """Many footprints, to ask what all but one of them touch."""

    def __init__(self, footprints: Sequence[Footprint]) -> None:
        self._paths = Counter(path for footprint in footprints for path in footprint.paths)
        self._folders = Counter(path for footprint in footprints for path in footprint.folders)
        self._marks = {path for path in self._paths if path.endswith(_ANY_MIGRATION)}

    def touches(self, path: str, own: Footprint | None = None) -> bool:
        """Whether a footprint other than OWN has PATH, something in it, or a folder above it."""
        if self._has(path, own) or self._folders[path] > (bool(own and path in own.folders)):
            return True
        if any(self._has(folder, own) for folder in _parents(path)):
            return True
        return bool(self._marks and (mark := _migration_mark(path)) and self._has(mark, own))

    def near(self, folder: str, own: Footprint | None = None) -> list[str]:
        """Return the paths to list in an untracked FOLDER: those that others have, or itself."""
        mark = _migration_mark(f"{folder}/up.sql")
        if any(self._has(path, own) for path in (folder, *_parents(folder), mark) if path):
            return [folder]
        if self._folders[folder] <= (bool(own and folder in own.folders)):
            return []
        inside = (path for path in self._paths if path.startswith(f"{folder}/"))
        return [path.removesuffix(_ANY_MIGRATION) for path in inside if self._has(path, own)]

    def _has(self, path: str, own: Footprint | None) -> bool:
        return self._paths[path] > bool(own and path in own.paths)


def meeting(footprints: Sequence[Footprint]) -> list[tuple[int, int]]:
    """Return the positions of each two that meet, in order, without trying every pair."""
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


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _above(paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        folder = path
        while (folder := folder.rpartition("/")[0]) and folder not in folders:
            folders.add(folder)
    return folders


def _is_gone(folder: str) -> bool:
    return not any(files for _, _, files in os.walk(folder))
