"""Two new database migrations that take one number, or follow one parent."""

import os
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from pcc_merge.inspection.diffs import Diff, FileChange, Objects
from pcc_merge.inspection.findings import MIGRATION, Clash

_FOLDER = re.compile(r"(?i)migrat|alembic|drizzle|evolutions|(^|/)versions(/|$)")
_SQL_FOLDER = re.compile(
    r"(?i)(^|/)(db|database|sql|schemas?|change(s|log|sets)|up(dat|grad)es|patches)(/|$)"
)
_PROSE = (".md", ".mdx", ".rst", ".adoc", ".txt", ".html", ".png", ".svg")
_NUMBERED = re.compile(r"[Vv]?(\d+(?:[._-]\d+)*)(?=[_-]|\.[a-z]+$|\.(?:up|down)\.)")
# Many migrations may be written on one day.
_DATE = re.compile(r"(19|20)\d\d[_-]?[01]\d[_-]?[0-3]\d|\d{4}_\d\d_\d\d_\d{6}")


class Place(NamedTuple):
    folder: str
    entry: str
    """The migration's name in that folder: its file without suffixes, or a folder of its own."""
    number: str | None


class Links(NamedTuple):
    """What a Django or Alembic migration calls itself, and the migrations that it follows."""

    id: str
    parents: frozenset[str]
    is_branch: bool = False


def place(path: str) -> Place | None:
    """Return where PATH stands among migrations, or None if it is no migration."""
    folder, name = os.path.split(path)
    is_sql = name.lower().endswith(".sql") and (_SQL_FOLDER.search(folder) or "__" in name)
    if not (is_sql or _FOLDER.search(folder)) or name.lower().endswith(_PROSE):
        return None
    above, own = os.path.split(folder)
    for where, entry in ((folder, name), (above, own)):
        is_release = where == above != folder and not _FOLDER.search(above)
        if (found := _NUMBERED.match(entry)) and not is_release:
            stem = found[0] + entry[found.end() :].partition(".")[0]
            return Place(where, stem, None if _DATE.fullmatch(found[1]) else found[1])
    is_linked = name.endswith(".py") and name != "__init__.py"
    return Place(folder, name.removesuffix(".py"), None) if is_linked else None


def may_hold_any(folder: str) -> bool:
    return bool(_FOLDER.search(folder) or _SQL_FOLDER.search(folder))


def between(objects: Objects, first: Diff, second: Diff) -> Iterator[Clash]:
    """Yield each migration of SECOND that clashes with one of FIRST, which it follows."""
    replaced = {change.old_path: change for change in second.values()}
    earlier = {
        path: where
        for path, where in _added(first).items()
        if path not in replaced or (path in second and second[path].new.exists)
    }
    later = _added(second)
    folders = {where.folder for where in earlier.values()} & {w.folder for w in later.values()}
    for folder in sorted(folders):
        theirs, ours = (
            {where.entry: path for path, where in reversed(side.items()) if where.folder == folder}
            for side in (earlier, later)
        )
        links = _links(objects, [(first | second)[p] for p in (*theirs.values(), *ours.values())])
        for path, other in product(ours.values(), theirs.values()):
            if found := _problem(later[path], earlier[other], path, other, links):
                yield Clash(MIGRATION, path, other, *found)


def _added(diff: Diff) -> dict[str, Place]:
    new = (
        change.path
        for change in diff.values()
        if not change.old.exists
        or os.path.basename(change.path) != os.path.basename(change.old_path)
    )
    return {path: where for path in new if (where := place(path))}


def _problem(
    ours: Place, theirs: Place, path: str, other: str, links: dict[str, Links]
) -> tuple[str, str] | None:
    """Return the number or parent that two migrations share, and a clause that says so."""
    both = f"{os.path.relpath(path, ours.folder)} and {os.path.relpath(other, ours.folder)}"
    if (one := links.get(path)) and (two := links.get(other)):
        if one.id == two.id:
            return one.id, f"{both} are both revision {one.id}"
        if one.is_branch or two.is_branch or _are_joined(one, two, list(links.values())):
            return None
        if shared := one.parents & two.parents:
            return max(shared), f"{both} both follow {max(shared)}"
        if not one.parents and not two.parents:
            return one.id, f"{both} are both the first migration"
    if ours.entry != theirs.entry and ours.number and _value(ours.number) == _value(theirs.number):
        return ours.number, f"{both} both have the number {ours.number}"
    return None


def _value(number: str | None) -> list[str]:
    return [part.lstrip("0") for part in re.findall(r"\d+", number or "")]


def _are_joined(one: Links, two: Links, new: list[Links]) -> bool:
    """Whether one of them follows the other, or a merge migration follows both."""

    def with_descendants(start: Links) -> set[str]:
        found = {start.id}
        while more := {m.id for m in new if m.parents & found} - found:
            found |= more
        return found

    return bool(with_descendants(one) & with_descendants(two))


def _links(objects: Objects, changes: list[FileChange]) -> dict[str, Links]:
    modules = [change for change in changes if change.path.endswith(".py")]
    sources = objects.contents([change.new for change in modules])
    read = ((c.path, _read(c.path, text)) for c, text in zip(modules, sources, strict=True))
    return {path: links for path, links in read if links}


def _read(path: str, source: bytes) -> Links | None:
    """Read a migration's assignments, without running it."""
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None
    classes = (node.body for node in module.body if isinstance(node, ast.ClassDef))
    values = {
        target.id: node.value
        for body in (module.body, *classes)
        for node in body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name)
    }

    def strings(node: ast.AST | None) -> list[str]:
        constants = (n.value for n in ast.walk(node) if isinstance(n, ast.Constant)) if node else ()
        return [value for value in constants if isinstance(value, str)]

    if "down_revision" in values and (revision := strings(values.get("revision"))):
        parents = frozenset(strings(values["down_revision"]))
        return Links(revision[0], parents, bool(strings(values.get("branch_labels"))))
    if isinstance(listed := values.get("dependencies"), ast.List | ast.Tuple):
        # Each is (app, migration). The app's label need not be its folder's name.
        pairs = [pair for pair in map(strings, listed.elts) if len(pair) == 2]
        app = os.path.basename(os.path.dirname(os.path.dirname(path)))
        own = [pair for pair in pairs if pair[0] == app] or pairs
        name = os.path.basename(path).removesuffix(".py")
        return Links(name, frozenset(parent for _, parent in own), "replaces" in values)
    return None
