"""npm's package-lock.json, from version 2 on."""

import json
import re
from collections.abc import Hashable

from pcc_merge.resolver.lockfiles import tables
from pcc_merge.resolver.lockfiles.tables import Graph, Table
from pcc_merge.resolver.strategies import UnsettledError

# Each flag says that a package is reached only through needs of some kinds.
FLAGS = {
    "dev": ("dependencies", "optionalDependencies", "peerDependencies"),
    "optional": ("dependencies", "devDependencies"),
    "peer": ("dependencies", "devDependencies", "optionalDependencies"),
}
NEEDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


def merge(base: str, ours: str, theirs: str) -> str:
    was, one, other = (json.loads(text or "{}") for text in (base, ours, theirs))
    merged = tables.merge(was, one, other, _order, _is_package)
    tables.require_consistent(*(_graph(lock, NEEDS) for lock in (merged, one, other)))
    for wrong in _wrong_flags(merged) - _wrong_flags(one) - _wrong_flags(other):
        raise UnsettledError(f"Put together, {wrong}.")
    indent = re.match(r"\{\n([ \t]*)", ours)
    return json.dumps(merged, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"


def _order(key: str) -> str:
    """Sort as npm does, by the English locale: punctuation comes before digits and letters."""
    return key.lower().translate(str.maketrans("_-.@/", "\1\2\3\4\5"))


def _is_package(path: tuple[str, ...]) -> bool:
    return len(path) == 2 and path[1] != ""


def _graph(lock: Table, kinds: tuple[str, ...]) -> Graph:
    packages = lock["packages"]

    def node(path: str | None) -> Hashable:
        if path is None:
            return None
        return path or "the project", "node_modules/" in path and packages[path].get("version")

    needs = {
        node(path): {
            (name, node(_found(packages, path, name)))
            for kind in kinds
            for name in package.get(kind, ())
        }
        for path, package in packages.items()
    }
    own = [path for path in packages if "node_modules/" not in path or packages[path].get("link")]
    return Graph(needs, [*map(node, own)])


def _found(packages: Table, folder: str, name: str) -> str | None:
    """Return the path of the package that Node would load for NAME from FOLDER."""
    while (path := f"{folder}/node_modules/{name}".lstrip("/")) not in packages:
        if not folder:
            return None
        folder = folder.rpartition("/")[0]
    return path


def _wrong_flags(lock: Table) -> set[str]:
    wrong = set()
    for flag, kinds in FLAGS.items():
        paths = {node[0] for node in _graph(lock, kinds).reached() if isinstance(node, tuple)}
        wrong |= {
            f"{path} would wrongly be marked as {flag}"
            for path, package in lock["packages"].items()
            if package.get(flag) and path in paths
        }
    return wrong
