"""All of a workspace's work, committed or not, as a patch a file."""

import itertools
import os
import re
from typing import NamedTuple

from pcc_common import git, repos, snapshots, workspaces
from pcc_common.caller import Caller
from pcc_common.workspaces import Workspace
from pcc_session import restoring, standing, worktrees

_STATUS = {"A": "added", "D": "deleted"}


class FileDiff(NamedTuple):
    path: str
    status: str
    added: int | None
    removed: int | None
    patch: str


def of(caller: Caller, name: str) -> list[FileDiff]:
    """For a session that has no workspace, its uncommitted work."""
    if workspace := workspaces.find(caller.db, caller.repo.key, name):
        return _between(caller.repo.key, *_ends(caller, workspace))
    session = caller.session_named(name)
    if workspace := workspaces.by_id(caller.db, session.address):
        return _between(caller.repo.key, *_ends(caller, workspace))
    checkout = repos.require(session.path)
    head = git.commit(checkout.path, "HEAD") or git.text(checkout.path, "mktree")
    return _between(caller.repo.key, head, snapshots.tree(checkout))


def _ends(caller: Caller, workspace: Workspace) -> tuple[str, str]:
    if not workspace.is_open:
        return workspace.base, restoring.bundle_of(workspace).note.saved or workspace.base
    checkout = worktrees.require(workspace)
    targets = standing.target_commits(caller, workspace)
    fork = git.ask(checkout.path, "merge-base", "HEAD", *targets) if targets else None
    return fork or workspace.base, snapshots.tree(checkout)


def _between(directory: str, old: str, new: str) -> list[FileDiff]:
    compare = ("diff-tree", "-r", "--no-renames", old, new)
    statuses = git.fields(directory, *compare, "-z", "--name-status")[::2]
    counts = [row.split("\t", 2) for row in git.fields(directory, *compare, "-z", "--numstat")]
    whole = os.fsdecode(git.run(directory, *compare, "--patch", "--binary").stdout)
    sections = re.split(r"^(?=diff --git )", whole, flags=re.MULTILINE)[1:]
    # A file that became a link has two sections under one heading.
    patches = (
        "".join(same) for _, same in itertools.groupby(sections, lambda s: s.partition("\n")[0])
    )
    return [
        FileDiff(
            path, _STATUS.get(status, "modified"), _number(added), _number(removed), patch[:-1]
        )
        for status, (added, removed, path), patch in zip(statuses, counts, patches, strict=True)
    ]


def _number(count: str) -> int | None:
    return None if count == "-" else int(count)
