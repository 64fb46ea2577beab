"""The three-way merge of nested tables, and the check that the result is a graph of packages."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from pcc_merge.resolver.strategies import UnsettledError

Table = dict[Any, Any]
ABSENT: Any = object()


class Graph(NamedTuple):
    """Each package, with what it needs by name and the package that meets the need, if any."""

    needs: Mapping[Hashable, set[tuple[str, Hashable]]]
    roots: Iterable[Hashable]

    def reached(self) -> set[Hashable]:
        reached, pending = set(), [*self.roots]
        while pending:
            package = pending.pop()
            if package not in reached and package in self.needs:
                reached.add(package)
                pending += (target for _, target in self.needs[package])
        return reached


def merge(
    base: Any,
    ours: Any,
    theirs: Any,
    order: Callable[[Any], Any],
    is_package: Callable[[tuple[Any, ...]], bool],
    path: tuple[Any, ...] = (),
) -> Any:
    """Merge two values. ORDER sorts new keys; IS_PACKAGE tells the path of a package's table."""
    if theirs in (ours, base):
        return ours
    if ours == base:
        return theirs
    tables = isinstance(ours, dict) and isinstance(theirs, dict)
    if not tables or not (isinstance(base, dict) or (base is ABSENT and not is_package(path))):
        raise UnsettledError(f"Both sides changed {_name(path[-2:])}, differently.")
    base = {} if base is ABSENT else base
    merged = {}
    for key in _keys(ours, theirs, order):
        values = (table.get(key, ABSENT) for table in (base, ours, theirs))
        was, one, other = values
        value = merge(was, one, other, order, is_package, (*path, key))
        if value is not ABSENT:
            merged[key] = value
    return merged


def _keys(ours: Table, theirs: Table, order: Callable[[Any], Any]) -> list[Any]:
    """Return the keys of both tables, each table's in its own order."""
    keys, rest = [], [*ours][::-1]
    done = set()
    for key in theirs:
        while rest and key not in done:
            if key not in ours and (rest[-1] in theirs or order(key) < order(rest[-1])):
                break
            keys.append(rest.pop())
            done.add(keys[-1])
        if key not in ours:
            keys.append(key)
    return keys + rest[::-1]


def require_consistent(result: Graph, ours: Graph, theirs: Graph) -> None:
    """Require that each need is met as it was on a side, and that each package is needed."""
    for package, needs in result.needs.items():
        known = ours.needs.get(package, set()) | theirs.needs.get(package, set())
        for name, target in sorted(needs - known, key=str):
            how = "another version of" if target else "no single version of"
            raise UnsettledError(f"Put together, {_name(package)} would get {how} {name}.")
    unused = [graph.needs.keys() - graph.reached() for graph in (result, ours, theirs)]
    for package in sorted(unused[0] - unused[1] - unused[2], key=str):
        raise UnsettledError(f"Put together, nothing would need {_name(package)}.")


def _name(key: object) -> str:
    if isinstance(key, tuple):
        return " ".join(filter(None, map(_name, key))) or "the file"
    return str(key or "").strip()
