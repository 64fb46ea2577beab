"""The lock files that have a `[[package]]` for each package: Cargo's, uv's and Poetry's."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from pcc_merge.resolver.lockfiles import tables
from pcc_merge.resolver.lockfiles.tables import Graph, Table
from pcc_merge.resolver.strategies import UnsettledError

PACKAGE = "[[package]]"
_TABLE_START = re.compile(r"\n(?=\[\[package\]\]\n|\[(?!\[?package\.).*\]\n)")
_PAIR = re.compile(r"^(.+?) = \[\n((?:.*\n)*?)\]\n|^(.+)\n", re.MULTILINE)
# Lists that uv writes on one line while they have one element.
_SHORT_LIST = re.compile(r"([\w\"-]+) = \[(\{ name = (?:(?!\}, \{ name = ).)*\})?\]")
# The order in which the tools write the parts of a package.
_PARTS = ("dependencies", "sdist", "wheels", "[package.optional", "[package.dev", "[package.meta")


def merge(base: str, ours: str, theirs: str) -> str:
    blocks = [_TABLE_START.split(text) for text in (base, ours, theirs)]
    names = [Counter(_field(b, "name") for b in run if b.startswith(PACKAGE)) for run in blocks]
    several = {name for counts in names for name, count in counts.items() if count > 1}
    was, one, other = ({_key(block, several): block for block in run} for run in blocks)
    # Only a block that both sides changed is read, so that all others stay byte for byte.
    for key in one.keys() & other.keys() & was.keys():
        if len({was[key], one[key], other[key]}) == 3:
            parts = (_parse(version[key]) for version in (was, one, other))
            merged = tables.merge(next(parts), next(parts), next(parts), _order, _never, (key,))
            one[key] = other[key] = "".join(_lines(merged, was[key] + one[key] + other[key]))
    text = "\n".join(tables.merge(was, one, other, _block_order, _never).values())
    locks = [tomllib.loads(version)["package"] for version in (text, ours, theirs)]
    tables.require_consistent(*map(_graph, locks))
    for name, *_ in _rivals(locks[0]) - _rivals(locks[1]) - _rivals(locks[2]):
        raise UnsettledError(f"Put together, there would be two versions of {name}.")
    return text


def _never(path: object) -> bool:
    return False


def _field(block: str, name: str) -> str:
    found = re.search(f'^{name} = "?(.*?)"?$', block, re.MULTILINE)
    return found[1] if found else ""


def _key(block: str, several: set[str]) -> tuple[str, ...]:
    """Return what a block is known by: a package by its name, unless it has several versions."""
    if not block.startswith(PACKAGE):
        return ("", block.partition("\n")[0] if block.startswith("[") else "")
    name = _field(block, "name")
    return (name, _field(block, "version"), _field(block, "source")) if name in several else (name,)


def _block_order(key: tuple[str, ...]) -> Any:
    return key[0], [int(number) for number in re.findall(r"\d{1,18}", "".join(key[1:2]))]


def _order(key: str) -> Any:
    part = next((index for index, part in enumerate(_PARTS) if key.startswith(part)), -1)
    return part, re.split(r'[" \]]+', key)


def _parse(block: str) -> Table:
    """Read a block as tables of keys. A list is a table of its elements, as they are written."""
    parsed: Table = {}
    for part in block.replace("\n\n[", "\n\0[").split("\0"):
        heading, _, body = part.partition("\n") if part.startswith("[") else ("", "", part)
        table = parsed[heading] = {}
        for key, elements, line in _PAIR.findall(body):
            if short := _SHORT_LIST.fullmatch(line):
                element = f"    {short[2]},"
                table[short[1]] = {_element_key(element): element} if short[2] else {}
            elif key:
                table[key] = {_element_key(e): e for e in elements.splitlines()}
            else:
                table[line.partition(" = ")[0]] = line
    if "".join(_lines(parsed, block)) != block:
        raise ValueError
    return parsed


def _element_key(element: str) -> str:
    return re.sub(r', specifier = ".*?"', "", element.strip())


def _lines(parsed: Table, originals: str) -> Iterator[str]:
    """Write a block. A short list stays on one line if ORIGINALS have it so."""
    for index, (heading, table) in enumerate(parsed.items()):
        yield "\n" * bool(index) + heading + "\n" * bool(heading)
        for key, value in table.items():
            if isinstance(value, str):
                yield value + "\n"
                continue
            short = f"{key} = [{''.join(value.values()).strip(' ,')}]\n"
            in_metadata = heading.startswith("[package.metadata")
            if not value or (len(value) == 1 and in_metadata and short in originals):
                yield short
            else:
                yield f"{key} = [\n" + "".join(line + "\n" for line in value.values()) + "]\n"


def _is_local(package: Table) -> bool:
    """Say whether a package is the project's own. Poetry lists none of those."""
    source = package.get("source")
    if isinstance(source, dict):
        return "editable" in source or "virtual" in source
    return source is None and "python-versions" not in package


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _needs(package: Table) -> Iterator[tuple[str, str | None]]:
    """Yield the name of each package that PACKAGE needs, and its version if that is given."""
    groups = [package.get("dependencies", ())]
    groups += package.get("optional-dependencies", {}).values()
    groups += package.get("dev-dependencies", {}).values()
    for need in (need for group in groups for need in group):
        if isinstance(need, dict):
            yield need["name"], need.get("version")
        else:
            name, *rest = need.split()
            yield name, rest[0] if rest else None


def _graph(packages: list[Table]) -> Graph:
    def node(package: Table) -> Hashable:
        return package["name"], None if _is_local(package) else package.get("version")

    by_name = defaultdict(list)
    for package in packages:
        by_name[package["name"]].append(package)

    def met(name: str, version: str | None) -> Hashable:
        named = by_name.get(name) or by_name.get(_normal(name), [])
        found = [package for package in named if version in (None, package.get("version"))]
        return node(found[0]) if len(found) == 1 else None

    needs = {node(p): {(need[0], met(*need)) for need in _needs(p)} for p in packages}
    return Graph(needs, [*map(node, [*filter(_is_local, packages)] or packages)])


def _rivals(packages: list[Table]) -> set[tuple[str, ...]]:
    """Return the packages that are there in two versions of which their tool allows only one."""
    found = defaultdict(list)
    for package in packages:
        version = package.get("version", "")
        # Cargo allows versions that differ in their first number that is not zero.
        series = re.match(r"[0.]*\d*", version) if "checksum" in package else None
        found[package["name"], series and series[0]].append(version)
    return {(name, *versions) for (name, _), versions in found.items() if len(versions) > 1}
