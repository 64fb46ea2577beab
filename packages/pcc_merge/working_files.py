"""Changing a checkout's files from one tree to another, and never over a file that git lacks."""

import os
import shlex
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from pcc_common.system import files, log
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import filters, snapshots
from pcc_common.work.snapshots import Change
from pcc_merge.memory_repo import Entry, nul_separated

_LOCK_PATIENCE = 3


def replaced(directory: str, old: str, new: str) -> dict[str, Entry]:
    """Return OLD's entry for each path that differs in NEW. A missing one has the mode zero."""
    fields = git.fields(directory, "diff-tree", "-r", "-z", old, new)
    rows = (info[1:].split() for info in fields[::2])
    return {path: Entry(row[0], row[2]) for path, row in zip(fields[1::2], rows, strict=True)}


def in_the_way(checkout: Checkout, changes: Mapping[str, str]) -> list[str]:
    """List what lies where CHANGES add a file. git itself would overwrite an ignored one."""
    # Compared by inode, for file systems on which README and readme are one file.
    leaving = {_identity(checkout, path) for path, how in changes.items() if how == "D"}
    added = (path for path, how in changes.items() if how == "A")
    found = (obstacle for path in added for obstacle in _at(checkout, path))
    return sorted({path for path in found if _identity(checkout, path) not in leaving})


def save_hidden(checkout: Checkout, old: str, new: str) -> None:
    """Save the checkout if going from OLD to NEW would overwrite what a clean filter hides."""
    if found := filters.lossy(checkout, git.changed(checkout.path, old, new)):
        log.say(about_hidden(found, snapshots.save(checkout, checkout.branch or "detached")))


def save_hidden_in_submodule(checkout: Checkout, path: str) -> None:
    """Save what a clean filter hides in a submodule that is about to be updated."""
    if (inner := repos.at(os.path.join(checkout.path, path))) and (
        found := filters.lossy(inner, git.fields(inner.path, "ls-files", "-z"))
    ):
        log.say(f"in {path}, {about_hidden(found, snapshots.save(inner, 'submodule'))}")


def about_hidden(paths: list[str], ref: str) -> str:
    """Tell a person where the bytes of overwritten files are."""
    show = shlex.quote(f"{ref}:{paths[0]}")
    return log.printable(
        f"{log.listed(paths)} held more than git's filter lets through, such as a notebook's "
        f"outputs. That is saved: git show {show}"
    )


def stage(checkout: Checkout, work: list[Change]) -> None:
    for command, listing in snapshots.staging(checkout, work):
        whole(checkout.path, *command, stdin=listing)


def shift(checkout: Checkout, old: str, new: str) -> None:
    """Take the files and the index from OLD to NEW. git refuses if that would undo an edit."""
    git.run(checkout.path, "update-index", "-q", "--refresh", check=False)
    whole(checkout.path, "read-tree", "-m", "-u", "--no-recurse-submodules", old, new)


def take_back(checkout: Checkout, old: str, new: str) -> None:
    """Undo a fast-forward that ran out of room between two files, or in the middle of one.

    Only what is the start of NEW's version is removed: anything else is somebody's edit.
    """
    top, changes = checkout.path, git.changed(checkout.path, old, new)
    if not changes.keys().isdisjoint(
        git.fields(top, "diff-index", "--cached", "-z", "--name-only", old)
    ):
        return  # The files and the index are whole, and the next `land` moves the branch.
    edited = set(git.fields(top, "diff-files", "-z", "--name-only"))
    for path, how in changes.items():
        full = os.path.join(top, path)
        if (
            how == "D"
            or (how != "A" and path not in edited)
            or not snapshots.is_file(checkout, path)
        ):
            continue
        written = os.fsencode(os.readlink(full)) if os.path.islink(full) else files.read(full)
        if git.run(top, "cat-file", "--filters", f"{new}:{path}").stdout.startswith(written or b""):
            os.unlink(full)
            with suppress(OSError):
                os.removedirs(os.path.dirname(full))
    gone = [p for p, how in changes.items() if how != "A" and not os.path.lexists(f"{top}/{p}")]
    git.run(top, "checkout-index", "-z", "--stdin", stdin=nul_separated(gone))


def set_index(checkout: Checkout, tree: str) -> None:
    whole(checkout.path, "read-tree", "-m", "-i", tree)


def whole(directory: str, *args: str, stdin: bytes = b"") -> None:
    """Run git in a session of its own, so that Ctrl-C cannot stop it while it holds a lock."""
    wait_for_index(directory)
    child = git.start(directory, *args, session=True)
    try:
        git.finish(child, stdin=stdin)
    except KeyboardInterrupt:
        if child.stdin and not child.stdin.closed:
            child.stdin.close()
        child.wait()
        raise


def wait_for_index(directory: str) -> str | None:
    """Wait for the index's lock, which editors take briefly. Returns its path if it stays."""
    checkout = repos.at(directory)
    lock = f"{checkout.git_dir}/index.lock" if checkout and directory != checkout.git_dir else ""
    deadline = time.monotonic() + _LOCK_PATIENCE
    while os.path.exists(lock):
        if time.monotonic() > deadline:
            return lock
        time.sleep(0.02)
    return None


def _at(checkout: Checkout, path: str) -> Iterator[str]:
    parts = path.split("/")
    for depth in range(1, len(parts) + 1):
        prefix = "/".join(parts[:depth])
        full = os.path.join(checkout.path, prefix)
        if os.path.islink(full) or not os.path.isdir(full):
            yield from [prefix] if os.path.lexists(full) else []
            return
    for folder, folders, names in os.walk(full):
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        for name in names + links:
            yield os.path.relpath(os.path.join(folder, name), checkout.path)


def _identity(checkout: Checkout, path: str) -> tuple[str, int] | None:
    try:
        return path.casefold(), os.lstat(os.path.join(checkout.path, path)).st_ino
    except OSError:
        return None
