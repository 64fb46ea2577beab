"""Patterns as in .gitignore: those on the command line, and those of .pccignore files."""

import os
from collections.abc import Iterable, Sequence

from pcc_common.system import files
from pcc_common.vcs import ignore_rules, repos
from pcc_sync import names

IGNORE_FILE = ".pccignore"


class Patterns:
    def __init__(self, lines: Sequence[str], flag: str) -> None:
        self.lines = lines
        self._spec = ignore_rules.parse(lines, flag) if lines else None

    def match(self, name: str) -> bool:
        return self._spec is not None and self._spec.match_file(name)

    def among(self, candidates: Iterable[str]) -> set[str]:
        return set(filter(self._spec.match_file, candidates)) if self._spec else set()


def ignored(root: str, folders: Iterable[str], candidates: Iterable[str]) -> set[str]:
    """Return the CANDIDATES that a .pccignore excludes: in ROOT, below it, or above in its
    checkout.
    """
    checkout = repos.find(root)
    top = checkout.path if checkout and files.is_within(root, checkout.path) else root
    lead = os.path.relpath(root, top) + "/" if root != top else ""
    specs = {}
    for folder in {"", *names.ancestors(lead), *(lead + folder for folder in folders)}:
        path = f"{top}/{names.join(folder, IGNORE_FILE)}"
        if os.path.isfile(path):
            specs[folder and f"{folder}/"] = ignore_rules.read(path)

    def is_ignored(path: str) -> bool:
        above = ["", *(f"{folder}/" for folder in names.ancestors(path))]
        for folder in filter(specs.__contains__, reversed(above)):
            if (verdict := specs[folder].check_file(path[len(folder) :]).include) is not None:
                return verdict
        return False

    return {name for name in candidates if is_ignored(lead + name)} if specs else set()
