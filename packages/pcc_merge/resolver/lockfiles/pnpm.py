"""pnpm-lock.yaml, version 9. pnpm writes one key to a line, so no YAML parser is needed."""

import re
from collections.abc import Hashable, Iterator

from pcc_merge.resolver.lockfiles import tables
from pcc_merge.resolver.lockfiles.tables import Graph, Table
from pcc_merge.resolver.strategies import UnsettledError

NEEDS = ("dependencies", "devDependencies", "optionalDependencies")
SPACED = ("importers", "packages", "snapshots")
_LINE = re.compile(r"( *)(?:(- .*)|('[^']*'|\S.*?):(?: (.*))?)")


def merge(base: str, ours: str, theirs: str) -> str:
    was, one, other = map(_parse, (base, ours, theirs))
    if not one["lockfileVersion"].startswith("'9.") or _written(one) != ours:
        raise ValueError
    merged = tables.merge(was, one, other, _bare, _is_package)
    tables.require_consistent(*(_graph(lock, NEEDS) for lock in (merged, one, other)))
    described = {*map(_bare, merged.get("packages", ()))}
    installed = {_bare(key).partition("(")[0] for key in merged.get("snapshots", ())}
    for package in sorted(described ^ installed):
        raise UnsettledError(f"Put together, {package} would be only half in the file.")
    required = _graph(merged, NEEDS[:2]).reached()
    for key, snapshot in merged.get("snapshots", {}).items():
        if snapshot.get("optional") and _bare(key) in required:
            raise UnsettledError(f"Put together, {key} would wrongly be marked as optional.")
    return _written(merged)


def _bare(key: str) -> str:
    return key.strip("'")


def _is_package(path: tuple[str, ...]) -> bool:
    return len(path) == 2 and path[0] in ("packages", "snapshots")


def _parse(text: str) -> Table:
    """Read the keys and values as they are written. An item of a list is a key with no value."""
    path: list[Table] = [{}]
    for line in filter(None, text.split("\n")):
        found = _LINE.fullmatch(line)
        if not found:
            raise ValueError
        indent, item, key, value = found.groups()
        del path[len(indent) // 2 + 1 :]
        if (item or key) in path[-1]:
            raise ValueError
        if item or value not in (None, "{}"):
            path[-1][item or key] = value
        else:
            path.append(path[-1].setdefault(key, {}))
    return path[0]


def _written(lock: Table) -> str:
    return "\n".join(_lines(lock, 0, spaced=True))[1:] + "\n"


def _lines(table: Table, depth: int, *, spaced: bool) -> Iterator[str]:
    for key, value in table.items():
        start = "\n" * spaced + "  " * depth + key
        if isinstance(value, dict):
            yield start + (":" if value else ": {}")
            yield from _lines(value, depth + 1, spaced=not depth and key in SPACED)
        else:
            yield start if value is None else f"{start}: {value}"


def _graph(lock: Table, kinds: tuple[str, ...]) -> Graph:
    snapshots = {_bare(key): value for key, value in lock.get("snapshots", {}).items()}
    importers = {("the project", key): value for key, value in lock["importers"].items()}

    def need(name: str, value: Table | str) -> tuple[str, Hashable]:
        version = _bare(value["version"] if isinstance(value, dict) else value)
        # A package that is installed under another name has its own name in the version.
        keys = f"{_bare(name)}@{version}", version
        return name, next((key for key in keys if key in snapshots), None)

    needs: dict[Hashable, set[tuple[str, Hashable]]] = {
        key: {need(*pair) for kind in kinds for pair in package.get(kind, {}).items()}
        for key, package in (*snapshots.items(), *importers.items())
    }
    return Graph(needs, importers)
