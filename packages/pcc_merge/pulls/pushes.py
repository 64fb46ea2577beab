"""What `land --via pr` has pushed for each workspace, kept until that is merged or gone."""

import json
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_merge import tables


class Push(NamedTuple):
    repo: str
    workspace: str
    tip: str
    """The workspace's commit."""
    head: str
    """What was pushed: the tip, replayed on the target."""
    flags: str
    search_path: str
    """With these two the landing can be repeated, also under cron: its options as JSON and PATH."""


def add(caller: Caller, push: Push) -> None:
    tables.of(caller).execute("REPLACE INTO pull_pushes VALUES (?, ?, ?, ?, ?, ?)", push)


def forget(caller: Caller, *done: Push) -> None:
    deleting = "DELETE FROM pull_pushes WHERE workspace = ? AND head = ?"
    tables.of(caller).executemany(deleting, [(push.workspace, push.head) for push in done])


def of(caller: Caller, workspace: Workspace) -> list[Push]:
    """Return a workspace's pushes, oldest first."""
    query = f"SELECT {', '.join(Push._fields)} FROM pull_pushes WHERE workspace = ? ORDER BY rowid"
    return [Push(*row) for row in tables.of(caller).execute(query, [workspace.id])]


def has_tip_of(caller: Caller, workspace: Workspace) -> bool:
    """Return whether the workspace is still at the commit that was last pushed for it."""
    found = of(caller, workspace)
    return bool(found and workspace.checkout) and found[-1].tip == git.commit(
        workspace.path, "HEAD"
    )


def open_workspaces(caller: Caller, repo_key: str | None = None) -> list[Workspace]:
    """Return the open workspaces that have a push, in one repository or in all."""
    query = "SELECT DISTINCT workspace FROM pull_pushes WHERE repo = coalesce(?, repo)"
    ids = tables.of(caller).execute(query, [repo_key]).fetchall()
    return [w for (one,) in ids if (w := workspaces.by_id(caller.db, one)) and w.is_open]


def expire(caller: Caller) -> None:
    """Forget the pushes of workspaces that are no longer on record."""
    kept = [workspace.id for workspace in workspaces.all_in(caller.db, caller.repo.key)]
    tables.of(caller).execute(
        "DELETE FROM pull_pushes WHERE repo = ? AND workspace NOT IN"
        " (SELECT value FROM json_each(?))",
        [caller.repo.key, json.dumps(kept)],
    )
