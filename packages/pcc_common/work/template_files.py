"""What the worktree template put in a checkout. While unchanged, it is not work.

The list lies in the worktree's own git directory, so any tool can read it without the store.
"""

import json
import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from pcc_common.system import files
from pcc_common.vcs.repos import Checkout

LAST_SET_UP = "pcc-setup.json"
"""The note of the command that last set the checkout up, and at which commit."""
WAS_SET_UP = "pcc-was-set-up"
"""An empty file, there from the start of a set-up until that has been undone."""
_LIST = "pcc-template.json"
_COPIES = "pcc-copied.json"
_HASHED_UP_TO = 1 << 20


def record(checkout: Checkout, paths: Iterable[str]) -> None:
    marks = _marks(checkout) | {path: _mark(checkout, path) for path in paths}
    files.replace(os.path.join(checkout.git_dir, _LIST), json.dumps(marks).encode())


def record_copies(checkout: Checkout, paths: list[str]) -> None:
    """Like `record`, for files that were copied from the main checkout."""
    record(checkout, paths)
    copies = sorted({*_copies(checkout), *paths})
    files.replace(os.path.join(checkout.git_dir, _COPIES), json.dumps(copies).encode())


def forget(checkout: Checkout) -> None:
    """Record that nothing of the template is left in CHECKOUT."""
    for name in (_LIST, _COPIES, LAST_SET_UP):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(checkout.git_dir, name))


def unfit_to_land(checkout: Checkout, among: Iterable[str]) -> list[str]:
    """Return the template's files that belong to this machine alone.

    Those are copies of the main checkout's untracked files, links out of the checkout, and files
    that name a checkout's folder. A lock file or code that set-up generated may land.
    """
    paths = unchanged(checkout, among)
    copies = set(_copies(checkout)) if paths else set()
    return sorted(path for path in paths if path in copies or _names_a_checkout(checkout, path))


def _names_a_checkout(checkout: Checkout, path: str) -> bool:
    full = os.path.join(checkout.path, path)
    if os.path.islink(full):
        is_inside = files.is_within(os.path.realpath(full), checkout.path)
        return os.path.isabs(os.readlink(full)) or not is_inside
    if not os.path.isfile(full) or os.path.getsize(full) > _HASHED_UP_TO:
        return False
    content = files.read(full) or b""
    return os.fsencode(checkout.path) in content or os.fsencode(f"{checkout.repo.root}/") in content


def _copies(checkout: Checkout) -> list[str]:
    paths: list[str] = json.loads(files.read(os.path.join(checkout.git_dir, _COPIES)) or "[]")
    return paths


def unchanged(checkout: Checkout, among: Iterable[str] | None = None) -> set[str]:
    """Return the template's paths, relative to the checkout, that are as it left them."""
    marks = _marks(checkout)
    paths = marks.keys() if among is None else marks.keys() & among
    return {path for path in paths if marks[path] == _mark(checkout, path)}


def _marks(checkout: Checkout) -> dict[str, str]:
    marks: dict[str, str] = json.loads(files.read(os.path.join(checkout.git_dir, _LIST)) or "{}")
    return marks


def _mark(checkout: Checkout, path: str) -> str:
    import hashlib

    full = os.path.join(checkout.path, path)
    try:
        status = os.lstat(full)
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    if stat.S_ISLNK(status.st_mode):
        return "link " + os.readlink(full)
    if stat.S_ISREG(status.st_mode) and status.st_size <= _HASHED_UP_TO:
        return f"{status.st_mode:o} {hashlib.sha256(files.read(full) or b'').hexdigest()}"
    return f"{status.st_mode:o} {status.st_size} {status.st_mtime_ns}"
