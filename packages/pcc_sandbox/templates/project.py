"""The little of a project that set-up is shown: its lock files."""

import os
import posixpath
import re
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.system import files
from pcc_common.vcs import git, ignore_rules

_LIMIT = 256 << 20
_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml")
_CREDENTIAL = re.compile(rb"(?im)^.*(_auth|_password|npmAuth|\b(user)?name *=|\bkey *=|://\S*@).*$")


class Project(NamedTuple):
    lock_files: dict[str, bytes]
    folders: list[str]
    """Those that lead to a lock file. What set-up makes is found directly in them."""
    own: list[str]
    """What the project itself has in those folders."""


def read(checkout: str | None, patterns: list[str]) -> Project:
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = [n for n in git.fields(checkout, *listing) if "\n" not in n] if checkout else []
    found = _contents(checkout, names, patterns) if checkout else {}
    folders = {".", *(folder for name in found for folder in _lineage(name)[:-1])}
    paths = {path for name in names for path in _lineage(name)}
    own = {path for path in paths if (posixpath.dirname(path) or ".") in folders}
    return Project(found, sorted(folders), sorted(own))


def _contents(checkout: str, names: list[str], patterns: list[str]) -> dict[str, bytes]:
    wanted = ignore_rules.parse(patterns, "lockFiles", code="config")
    kept_out = ignore_rules.read(f"{checkout}/.pccignore", code="config")
    found, size = {}, 0
    for name in sorted(set(map(str, wanted.match_files(names)))):
        real = os.path.realpath(os.path.join(checkout, name))
        # A link may lead to anything: a key, or a file that git ignores.
        target = os.path.relpath(real, checkout)
        if (target != name and target not in names) or not os.path.isfile(real):
            continue
        if kept_out.match_file(name) or kept_out.match_file(target):
            continue
        if (size := size + os.path.getsize(real)) > _LIMIT:
            raise UsageError("the template's lockFiles match over 256 MiB. Name fewer.")
        data = files.read(real) or b""
        found[name] = _CREDENTIAL.sub(b"", data) if os.path.basename(name) in _SETTINGS else data
    return found


def _lineage(name: str) -> list[str]:
    parts = name.rstrip("/").split("/")
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
