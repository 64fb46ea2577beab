"""The radar's conflicts, by file and by pair."""

from typing import NamedTuple

from pcc_common.output import Record

Column = tuple[str, bool]
"""A name, and whether it is a target's: a session may be called as a branch is."""


class File(NamedTuple):
    path: str
    conflicts: list[Record]
    """Those that need a decision first."""
    sides: list[str]
    targets: list[str]

    @property
    def resolvable(self) -> bool:
        return bool(self.conflicts[0]["resolvable"])


class Radar(NamedTuple):
    files: list[File]
    sides: list[str]
    columns: list[Column]
    cells: dict[tuple[str, str, bool], list[Record]]
    """The conflicts of each side with each column."""


def of(conflicts: list[Record]) -> Radar:
    by_path: dict[str, list[Record]] = {}
    cells: dict[tuple[str, str, bool], list[Record]] = {}
    for conflict in sorted(conflicts, key=lambda conflict: conflict["resolvable"]):
        by_path.setdefault(conflict["path"], []).append(conflict)
        (one, other), with_target = conflict["between"], conflict["with_target"]
        cells.setdefault((one, other, with_target), []).append(conflict)
        if not with_target:
            cells.setdefault((other, one, False), []).append(conflict)
    columns = sorted({key[1:] for key in cells}, key=lambda column: (column[1], column[0]))
    files = [_file(path, found) for path, found in by_path.items()]
    return Radar(files, sorted({key[0] for key in cells}), columns, cells)


def _file(path: str, found: list[Record]) -> File:
    sides = {name for one in found for name in one["between"][: 1 if one["with_target"] else 2]}
    targets = {one["between"][1] for one in found if one["with_target"]}
    return File(path, found, sorted(sides), sorted(targets))
