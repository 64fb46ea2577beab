"""The radar's conflicts, by pair."""

from typing import NamedTuple

from pcc_common.output import Record


class Pair(NamedTuple):
    names: tuple[str, str]
    with_target: bool
    conflicts: list[Record]

    @property
    def resolvable(self) -> bool:
        return all(conflict["resolvable"] for conflict in self.conflicts)


class Matrix(NamedTuple):
    sides: list[str]
    columns: list[tuple[str, bool]]
    """Each name, and whether it is a target: a session may be called as a branch is."""
    cells: dict[tuple[str, str, bool], Pair]
    pairs: list[Pair]


def of(conflicts: list[Record]) -> Matrix:
    cells: dict[tuple[str, str, bool], Pair] = {}
    pairs = []
    for conflict in conflicts:
        (one, other), with_target = conflict["between"], conflict["with_target"]
        if (one, other, with_target) not in cells:
            pairs.append(Pair((one, other), with_target, []))
            cells[one, other, with_target] = pairs[-1]
            if not with_target:
                cells[other, one, False] = pairs[-1]
        cells[one, other, with_target].conflicts.append(conflict)
    columns = sorted({key[1:] for key in cells}, key=lambda column: (column[1], column[0]))
    pairs.sort(key=lambda pair: (pair.resolvable, pair.names))
    return Matrix(sorted({key[0] for key in cells}), columns, cells, pairs)
