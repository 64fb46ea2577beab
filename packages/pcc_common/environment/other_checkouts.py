"""Telling whether a path lies in another checkout of the same project."""

import os
import re
from typing import NamedTuple

from pcc_common.system import files
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout, Repo


class Elsewhere(NamedTuple):
    owner: Checkout
    relative: str
    ours: str
    """The same path in our own checkout."""


def locate(path: str, checkout: Checkout) -> Elsewhere | None:
    """Return where PATH lies, if that is in a worktree or a clone other than CHECKOUT."""
    if not os.path.isabs(path):
        return None
    path = os.path.realpath(path)
    owner = repos.find(path)
    # A submodule belongs to the checkout around it. Any other nested repository does not.
    while owner and "/modules/" in owner.git_dir and owner.repo.key != checkout.repo.key:
        owner = repos.find(os.path.dirname(owner.path))
    if not owner or owner.path == checkout.path or not _same_project(owner.repo, checkout.repo):
        return None
    if files.is_within(path, owner.repo.key):
        return None
    relative = os.path.relpath(path, owner.path)
    return Elsewhere(owner, relative, os.path.normpath(os.path.join(checkout.path, relative)))


def locate_code(path: str, checkout: Checkout) -> Elsewhere | None:
    """Like `locate`, but None for a dependency that is only installed in the other checkout."""
    if not (found := locate(path, checkout)):
        return None
    parts = found.relative.split("/")
    folders = (os.path.join(found.owner.path, *parts[:n]) for n in range(1, len(parts) + 1))
    is_installed = "node_modules" in parts or any(map(is_environment, folders))
    return None if is_installed else found


def is_environment(folder: str) -> bool:
    """Whether FOLDER is a virtualenv or a conda environment."""
    return any(os.path.exists(f"{folder}/{mark}") for mark in ("pyvenv.cfg", "conda-meta"))


def replaced(content: bytes, old: str, new: str) -> bytes:
    """Return CONTENT with the folder NEW wherever it names the folder OLD, or a path under it."""
    # NEW may lie under OLD, and is then left as it is.
    either = sorted((os.fsencode(old), os.fsencode(new)), key=len, reverse=True)
    pattern = rb"(?<![\w.-])(?:%b|%b)(?![\w.-])" % tuple(map(re.escape, either))
    return re.sub(pattern, lambda _: os.fsencode(new), content)


def _same_project(one: Repo, other: Repo) -> bool:
    return one.key == other.key or not _addresses(one).isdisjoint(_addresses(other))


def _addresses(repo: Repo) -> set[str]:
    """Return the repository's own path and the URLs of its remotes."""
    config = os.fsdecode(files.read(f"{repo.key}/config") or b"")
    urls = re.findall(r'^\[remote "[^\n]*\n(?:[^\[\n]*\n)*?\s*url = (.+)', config, re.MULTILINE)
    return {url.rstrip("/.").removesuffix(".git").rstrip("/") for url in (repo.root, *urls)}
