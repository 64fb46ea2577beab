"""A checkout's uncommitted work: listing it, and saving it in git without touching the checkout."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from pcc_common import places
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import filters, leaks, template_files

SAVED = "refs/pcc/saved"

# The flags defeat settings that would hide work.
STATUS = ("status", "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=none")

_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "pcc"), ("EMAIL", "pcc@localhost"))
}


class Change(NamedTuple):
    path: str
    staged: bool
    tracked: bool
    repository: bool
    """A submodule or a nested repository: a snapshot does not hold what is inside."""


class Snapshot(NamedTuple):
    ref: str
    cleaned: str
    """The tree that committing all the work would give."""
    unfiltered: list[str]
    """The files that are saved as they are on disk, since that tree has less of them."""


def changes(checkout: Checkout, status: list[str] | None = None) -> list[Change]:
    """List staged, unstaged and untracked work. STATUS is the output of `STATUS`, if at hand."""
    found = []
    for entry in git.fields(checkout.path, *STATUS) if status is None else status:
        if entry[0] == "?":
            found.append(Change(entry[2:].rstrip("/"), False, False, entry.endswith("/")))
        elif entry[0] in "1u":
            _, xy, submodule, *_, path = entry.split(" ", 8 if entry[0] == "1" else 10)
            found.append(Change(path, xy[0] != ".", True, submodule[0] == "S"))
    template = template_files.unchanged(checkout, (c.path for c in found if not c.staged))
    return [change for change in found if change.path not in template]


def tree(
    checkout: Checkout, work: list[Change] | None = None, *, env: git.Env | None = None
) -> str:
    """Return the tree that committing WORK would give. ENV may send its objects elsewhere."""
    work = changes(checkout) if work is None else work
    with _scratch_index(checkout, env) as scratch:
        return _staged_tree(checkout, work, scratch)


def _staged_tree(checkout: Checkout, work: list[Change], index: git.Env) -> str:
    for command, listing in staging(checkout, work):
        git.run(checkout.path, *command, stdin=listing, env=index)
    return git.text(checkout.path, "write-tree", env=index)


def staging(checkout: Checkout, work: list[Change]) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """Yield each git command, with its input, that stages WORK. `leaks` are left out."""
    gone: list[bytes] = []
    there: list[bytes] = []
    secret = leaks.among(checkout, (change.path for change in work))
    for change in work:
        if (change.tracked or not change.repository) and change.path not in secret:
            # --remove alone fails on a file that has become a folder, or lies behind a new link.
            stays = change.repository or is_file(checkout, change.path)
            (there if stays else gone).append(os.fsencode(change.path) + b"\0")
    update = ("-c", "core.safecrlf=false", "update-index", "-z")
    if gone:
        yield (*update, "--force-remove", "--stdin"), b"".join(gone)
    if there:
        yield (*update, "--add", "--remove", "--replace", "--stdin"), b"".join(there)


def is_file(checkout: Checkout, path: str) -> bool:
    """Whether git would see a file or a link at PATH."""
    full = os.path.join(checkout.path, path)
    folder = os.path.dirname(full)
    return (os.path.islink(full) or os.path.isfile(full)) and os.path.realpath(folder) == folder


def commit(
    directory: str,
    tree_id: str,
    parents: Iterable[str],
    message: str,
    *,
    env: git.Env | None = None,
) -> str:
    """Make a commit on no branch. It needs no identity and asks for no signature."""
    options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
    arguments = ("commit-tree", "--no-gpg-sign", *options, "-m", message, tree_id)
    return git.text(directory, *arguments, env={**_IDENTITY, **(env or {})})


def save(checkout: Checkout, label: str, *, also: Iterable[str] = ()) -> str:
    """Take a snapshot, and return its ref."""
    return take(checkout, label, also=also).ref


def take(checkout: Checkout, label: str, *, also: Iterable[str] = ()) -> Snapshot:
    """Save HEAD, the index, the files' bytes on disk and the commits ALSO under a new ref.

    The commit is shaped like a stash, so `git stash apply --index REF` brings it back by hand.
    """
    head = [found] if (found := git.commit(checkout.path, "HEAD")) else []
    work = changes(checkout)
    with _scratch_index(checkout, None) as scratch:
        files = cleaned = _staged_tree(checkout, work, scratch)
        if unfiltered := filters.lossy_in_index(checkout, {c.path for c in work}, scratch):
            filters.stage_unfiltered(checkout, unfiltered, scratch)
            files = git.text(checkout.path, "write-tree", env=scratch)
    with _scratch_index(checkout, None) as scratch:
        staged = git.ask(checkout.path, "write-tree", env=scratch)
    if not staged:  # A conflict has no tree. Its versions are in the commits being merged.
        rows = git.fields(checkout.path, "ls-files", "-z", "--unmerged")
        paths = {row.partition("\t")[2] for row in rows}
        staged = tree(checkout, [change for change in work if change.path in paths])
    ref = _keep_as_stash(checkout.path, label, head, also, staged, files)
    return Snapshot(ref, cleaned, list(unfiltered))


def save_commits(checkout: Checkout, label: str, head: str, also: Iterable[str]) -> str:
    """Like `save` for a checkout with no uncommitted work, without reading its files."""
    tree_id = f"{head}^{{tree}}"
    return _keep_as_stash(checkout.path, label, [head], also, tree_id, tree_id)


def _keep_as_stash(
    directory: str, label: str, head: list[str], also: Iterable[str], staged: str, files: str
) -> str:
    index = commit(directory, staged, [*head, *also], f"pcc: index of {label}")
    return keep(directory, label, commit(directory, files, [*head, index], f"pcc: {label}"))


def keep(directory: str, label: str, commit_id: str) -> str:
    """Hold a commit under `refs/pcc/saved/LABEL/TIME`, which only `cleanup --purge` expires."""
    ref = f"{SAVED}/{label}/{time.time_ns()}"
    git.run(directory, "update-ref", ref, commit_id)
    return ref


@contextmanager
def _scratch_index(checkout: Checkout, env: git.Env | None) -> Iterator[git.Env]:
    path = os.path.join(places.folder("tmp"), f"index-{os.urandom(8).hex()}")
    try:
        with suppress(FileNotFoundError), open(f"{checkout.git_dir}/index", "rb") as index:
            with open(path, "wb") as copy:
                copy.write(index.read())
            # Keep the mtime: git trusts it to decide which same-second edits it must hash again.
            modified = os.fstat(index.fileno()).st_mtime_ns
            os.utime(path, ns=(modified, modified))
        yield {**(env or {}), "GIT_INDEX_FILE": path}
    finally:
        with suppress(FileNotFoundError):
            os.unlink(path)
