"""What is watched, and what the last poll saw of each."""

import json
from dataclasses import dataclass, field
from typing import Any

from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.work import branches


@dataclass
class Watch:
    """A branch and its target: a workspace's, or one that somebody subscribed to."""

    repo: str
    branch: str
    target: str
    workspace: Workspace | None
    since: float
    seen: str | None = None
    """All that the tip was worked out from. While this stays the same, so does the tip."""
    tip: str | None = None
    own: bool = False
    """The tip is known to be this branch's work, which nothing shows once it is deleted."""
    checked: dict[str, str] = field(default_factory=dict)
    """For each ref of the target, the commit up to which the tip was not merged."""
    merged: bool = False
    gone_at: float | None = None
    """When the branch was found deleted, or the workspace ended."""
    pull: list[Any] | None = None
    pull_at: float | None = None
    pull_status: list[Any] = field(default_factory=list)

    @property
    def name(self) -> str | None:
        return self.workspace.name if self.workspace else None

    @property
    def identity(self) -> str | tuple[str, str]:
        return self.workspace.id if self.workspace else (self.branch, self.target)

    @property
    def has_ended(self) -> bool:
        return self.workspace is not None and not self.workspace.is_open

    def row(self) -> tuple[object, ...]:
        owner = self.workspace.id if self.workspace else ""
        looks = (self.seen, self.tip, self.own, json.dumps(self.checked), self.merged, self.gone_at)
        pull = (json.dumps(self.pull), self.pull_at, json.dumps(self.pull_status))
        return (self.repo, self.branch, self.target, owner, self.since, *looks, *pull)


def stored(db: Store, repo_key: str, condition: str = "1", *values: object) -> list[Watch]:
    """The repository's watches that meet an SQL condition, oldest first."""
    rows, values = f"FROM merge_watches WHERE repo = ? AND {condition}", (repo_key, *values)
    named = (workspaces.by_id(db, id_) for (id_,) in db.execute(f"SELECT workspace {rows}", values))
    owners = {workspace.id: workspace for workspace in named if workspace}
    columns = "branch, target, workspace, since, seen, tip, own, checked, merged, gone_at, pull"
    query = f"SELECT {columns}, pull_at, pull_status {rows} ORDER BY since"
    found = []
    for branch, target, owner, since, *rest in db.execute(query, values).fetchall():
        if not owner or owner in owners:
            watch = Watch(repo_key, branch, target, owners.get(owner), since, *rest)
            watch.checked, watch.pull = json.loads(rest[3]), json.loads(rest[6])
            watch.pull_status = json.loads(rest[8])
            found.append(watch)
    return found


def earlier(db: Store, watch: Watch) -> Watch | None:
    """What is stored of the same workspace, or else of the same branch and target."""
    if watch.workspace:
        found = stored(db, watch.repo, "workspace = ?", watch.workspace.id)
    else:
        same = "(branch, target, workspace) = (?, ?, '')"
        found = stored(db, watch.repo, same, watch.branch, watch.target)
    return next(iter(found), None)


def due(db: Store, repo_key: str) -> list[Watch]:
    """Open workspaces, ended ones that have not had their last look, and subscribed branches."""
    known = {watch.identity: watch for watch in stored(db, repo_key)}
    found = []
    for workspace in workspaces.all_in(db, repo_key):
        before = known.get(workspace.id)
        if workspace.is_open or not before or before.gone_at != workspace.ended_at:
            found.append(_of_workspace(workspace, before))
    covered = {(watch.branch, watch.target) for watch in found}
    query = "SELECT branch, target, min(created_at) FROM merge_subscriptions WHERE repo = ?"
    for branch, target, since in db.execute(f"{query} GROUP BY 1, 2", [repo_key]):
        if (branch, target) not in covered:
            found.append(
                known.get((branch, target)) or Watch(repo_key, branch, target, None, since)
            )
    return found


def _of_workspace(workspace: Workspace, before: Watch | None) -> Watch:
    branch = before.branch if before and not workspace.is_open else branches.of(workspace)
    watch = before or Watch(workspace.repo, branch, "", None, workspace.created_at)
    watch.workspace, watch.branch, watch.target = workspace, branch, workspace.target
    return watch


def save(db: Store, watch: Watch) -> None:
    if watch.workspace:
        db.execute("DELETE FROM merge_watches WHERE workspace = ?", [watch.workspace.id])
    columns = "repo, branch, target, workspace, since, seen, tip, own, checked, merged, gone_at"
    columns += ", pull, pull_at, pull_status"
    row = watch.row()
    marks = ", ".join("?" * len(row))
    db.execute(f"REPLACE INTO merge_watches ({columns}) VALUES ({marks})", row)
