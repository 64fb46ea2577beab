"""All of a workspace's work, committed or not, as a patch a file."""

import itertools
import os
import re
import tempfile
from typing import NamedTuple

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.state import sessions, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_session.checkout import hidden_changes, unlanded_work, worktrees
from pcc_session.workspace import found_work, restoring

_STATUS = {"A": "added", "D": "deleted", "R": "renamed"}


class FileDiff(NamedTuple):
    path: str
    status: str
    added: int | None
    removed: int | None
    old_path: str | None
    old_blob: str | None
    new_blob: str | None
    patch: str
    at: str | None = None


def of(caller: Caller, name: str, *, renames: bool = False) -> list[FileDiff]:
    """Return the work of a workspace, worktree or branch, or a lone session's uncommitted work."""
    db, key = caller.db, caller.repo.key
    workspace = workspaces.find(db, key, name)
    workspace = workspace or next(
        (w for w in workspaces.open_in(db, key) if w.branch == name), None
    )
    if not workspace or workspace.may_be_outlived_by(name):
        session = sessions.find(db, key, name)
        is_lone = session and session.is_main and session.ended_at is None
        workspace = (None if is_lone else found_work.named(caller, name)) or workspace
    if workspace:
        return _of_workspace(caller, workspace, renames)
    session = caller.session_named(name)
    if workspace := workspaces.by_id(caller.db, session.address):
        return _of_workspace(caller, workspace, renames)
    checkout = repos.require(session.path)
    head = git.commit(checkout.path, "HEAD") or git.text(checkout.path, "mktree")
    return _between(caller.repo.key, head, _as_it_is(checkout), renames)


def _of_workspace(caller: Caller, workspace: Workspace, renames: bool) -> list[FileDiff]:
    key, base = caller.repo.key, workspace.base
    if not workspace.path and workspace.tip:
        return _between(key, base, workspace.tip, renames)
    if not workspace.is_open:
        return _between(key, base, restoring.bundle_of(workspace).note.saved or base, renames)
    checkout = worktrees.require(workspace)
    # Read before the tree: a commit that comes between the two must not count as shown.
    head = git.commit(checkout.path, "HEAD")
    targets = unlanded_work.target_commits(caller, workspace)
    fork = git.ask(checkout.path, "merge-base", "HEAD", *targets) if targets else None
    tree = _as_it_is(checkout)
    at = head and f"{head}+{tree}"
    return [file._replace(at=at) for file in _between(key, fork or base, tree, renames)]


def _as_it_is(checkout: Checkout) -> str:
    """Return its tree, with the edits that assume-unchanged and skip-worktree hide."""
    tree = snapshots.tree(checkout)
    if not (hidden := hidden_changes.hidden_edits(checkout, hidden_changes.index(checkout))):
        return tree
    work = [snapshots.Change(path, False, True, False) for path in hidden]
    # git passes over a marked file even when told to add it, so this needs an index with no marks.
    with tempfile.TemporaryDirectory(dir=places.folder("tmp")) as folder:
        unmarked = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git.run(checkout.path, "read-tree", tree, env=unmarked)
        for command, listing in snapshots.staging(checkout, work):
            git.run(checkout.path, *command, stdin=listing, env=unmarked)
        return git.text(checkout.path, "write-tree", env=unmarked)


def _between(directory: str, old: str, new: str, renames: bool) -> list[FileDiff]:
    compare = ("diff-tree", "-r", "--find-renames" if renames else "--no-renames", old, new)
    entries = iter(git.fields(directory, *compare, "-z", "--raw"))
    counts = re.findall(r"^(\S+)\t(\S+)\t", git.text(directory, *compare, "--numstat"), re.M)
    whole = os.fsdecode(git.run(directory, *compare, "--patch", "--binary").stdout)
    sections = re.split(r"^(?=diff --git )", whole, flags=re.MULTILINE)[1:]
    # A file that became a link has two sections under one heading.
    patches = (
        "".join(same) for _, same in itertools.groupby(sections, lambda s: s.partition("\n")[0])
    )
    found = []
    for entry, (added, removed), patch in zip(entries, counts, patches, strict=True):
        old_mode, new_mode, old_id, new_id, letter = entry.removeprefix(":").split()
        status = _STATUS.get(letter[0], "modified")
        old_path = next(entries) if status == "renamed" else None
        numbers = _number(added), _number(removed)
        blobs = _blob(old_mode, old_id), _blob(new_mode, new_id)
        found.append(FileDiff(next(entries), status, *numbers, old_path, *blobs, patch[:-1]))
    return found


def _blob(mode: str, object_id: str) -> str | None:
    """Return OBJECT_ID, unless the file is absent on that side or is a submodule."""
    return None if mode in ("000000", "160000") else object_id


def _number(count: str) -> int | None:
    return None if count == "-" else int(count)
