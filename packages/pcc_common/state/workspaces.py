"""The shared table of workspaces. Only pcc-session makes and removes them."""

from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.state import holds, sessions
from pcc_common.state.holds import Hold
from pcc_common.state.store import Store
from pcc_common.vcs import repos

ACTIVE, PARKED, LANDED, DISCARDED = "active", "parked", "landed", "discarded"
SPARE = "spare"
BRANCH, WORKTREE, COMMITS = "branch", "worktree", "commits"
FOUND = "found"
"""The `reason` of a worktree that pcc did not make, and lists without having it on record."""
SCRATCH = "pcc-land"
"""The name of the workspace in which `land` runs tests. It holds nobody's work."""


class Workspace(NamedTuple):
    id: str
    repo: str
    name: str
    path: str
    branch: str
    """The branch that it was given. An agent may have switched away: see `checkout.branch`."""
    target: str
    base: str
    """The commit on which its own commits build. Whoever rebases it moves this too."""
    state: str
    kept: bool
    """Made by `create`: clean-up leaves it alone until it is named."""
    created_at: float
    ended_at: float | None = None
    tip: str | None = None
    """Its last commit, once it has ended."""
    reason: str | None = None
    """Why it ended: `empty`, `merged`, `requested`, `unfinished` or `expired`."""
    hold: str | None = None
    """Why it must not land unless a person accepts that."""
    landed_tip: str | None = None
    landed_commit: str | None = None
    """Together: this tip reached the target as that commit, though git may be unable to tell."""
    step: str | None = None
    step_by: str | None = None
    """A change under way, and the process that is making it."""
    hold_kind: str | None = None
    """See `held`."""
    first_base: str | None = None
    """Its base before that was first moved. See `began`."""
    parent: str | None = None
    """The id of the workspace whose branch it was started from."""
    borrowed: str | None = None
    """What pcc did not make, and so never deletes or renames. Its branch is always among that.

    `branch`: it continues one. `worktree`: the folder too. `commits`: it is a detached checkout of
    the branch, which `land` made for one landing.
    """

    @property
    def lands_only_by_name(self) -> bool:
        """Whether it is a person's own worktree or branch, which `land` was once asked for."""
        return bool(self.kept) and self.borrowed in (WORKTREE, COMMITS)

    def may_be_outlived_by(self, name: str) -> bool:
        """Whether NAME, by which it was found, may by now mean a branch's or a worktree's work."""
        if name == self.id or self.is_open:
            return name != self.id and self.borrowed == COMMITS
        from pcc_common.vcs import git

        tip = git.commit(self.repo, f"refs/heads/{name}")
        return bool(self.borrowed) or tip not in (None, self.tip)

    @property
    def began(self) -> str:
        """The commit that it was made from, however often it has been rebased."""
        return self.first_base or self.base

    @property
    def held(self) -> Hold | None:
        return Hold(self.hold_kind or holds.UNKNOWN, self.hold) if self.hold else None

    @property
    def is_open(self) -> bool:
        return self.state in (ACTIVE, PARKED)

    @property
    def checkout(self) -> repos.Checkout | None:
        """Its checkout, unless it has ended, or its folder is gone or another repository's."""
        found = repos.at(self.path) if self.ended_at is None else None
        return found if found and found.repo.key == self.repo else None


def is_scratch(name: str) -> bool:
    """Whether NAME is that of a workspace for tests: `pcc-land`, `pcc-land-2` and so on."""
    stem, _, number = name.rpartition("-")
    return name == SCRATCH or (stem == SCRATCH and number.isdigit())


def select(db: Store, condition: str, *values: object) -> list[Workspace]:
    """The workspaces that meet an SQL condition, oldest first."""
    columns = ", ".join(Workspace._fields)
    rows = db.execute(f"SELECT {columns} FROM workspaces WHERE {condition} ORDER BY rowid", values)
    return [Workspace(*row) for row in rows]


def open_in(db: Store, repo_key: str) -> list[Workspace]:
    """Active and parked workspaces, less those that are being made or removed.

    One whose agent was killed reads `active` until clean-up.
    """
    return select(db, "repo = ? AND state IN (?, ?) AND step IS NULL", repo_key, ACTIVE, PARKED)


def unended(db: Store) -> list[Workspace]:
    """Return the workspaces of every repository that have not been removed, spares included."""
    return select(db, "ended_at IS NULL")


def ended(db: Store) -> list[Workspace]:
    """Return the workspaces of every repository that have been removed."""
    return select(db, "ended_at IS NOT NULL")


def all_in(db: Store, repo_key: str) -> list[Workspace]:
    """Return a repository's workspaces, open or ended, but not its spares."""
    return select(db, "repo = ? AND state != ?", repo_key, SPARE)


def repo_keys(db: Store) -> set[str]:
    """Return the repositories that have a workspace on record, open or ended."""
    return {key for (key,) in db.execute("SELECT DISTINCT repo FROM workspaces")}


def ids_since(db: Store, moment: float) -> set[str]:
    """Return the ids of the workspaces, in any repository, that had not ended by MOMENT."""
    query = "SELECT id FROM workspaces WHERE coalesce(ended_at > ?, 1)"
    return {found for (found,) in db.execute(query, [moment])}


def on_branch(db: Store, repo_key: str, branch: str) -> list[Workspace]:
    """Return the workspaces, open or ended, for which pcc made BRANCH."""
    return select(db, "repo = ? AND branch = ? AND borrowed IS NULL", repo_key, branch)


def with_landings(db: Store, repo_key: str) -> list[Workspace]:
    """Return the workspaces of which some tip is recorded as landed."""
    return select(db, "repo = ? AND landed_tip IS NOT NULL", repo_key)


def by_id(db: Store, workspace_id: str) -> Workspace | None:
    return next(iter(select(db, "id = ?", workspace_id)), None)


def at(db: Store, repo_key: str, path: str) -> Workspace | None:
    return next(
        iter(select(db, "repo = ? AND path = ? AND ended_at IS NULL", repo_key, path)), None
    )


def find(db: Store, repo_key: str, name_or_id: str) -> Workspace | None:
    """Find a workspace. A name that was used more than once means the open one, else the latest."""
    condition = "repo = ?1 AND (name = ?2 OR id = ?2) AND state != ?3"
    found = select(db, condition, repo_key, name_or_id, SPARE)
    return max(found, key=lambda w: (w.is_open, w.ended_at or 0), default=None)


def require(db: Store, repo_key: str, name_or_id: str) -> Workspace:
    if found := find(db, repo_key, name_or_id):
        return found
    session = sessions.find(db, repo_key, name_or_id)
    way_out = (
        f"That session was given none: its work is in {session.path}."
        if session and session.address == session.id
        else "See `pcc session workspaces --all`."
    )
    raise UsageError(f"there is no workspace named {name_or_id!r}. {way_out}", code="not_found")


def update(db: Store, workspace: Workspace, **changes: object) -> Workspace:
    """Change any columns. Other tools than pcc-session use the named operations below."""
    db.update("workspaces", workspace.id, changes)
    return workspace._replace(**changes)  # type: ignore[arg-type]


def record_landing(
    db: Store, workspace: Workspace, tip: str | None, commit: str | None
) -> Workspace:
    """Record that TIP reached the target as COMMIT, or with None that nothing has."""
    return update(db, workspace, landed_tip=tip, landed_commit=commit)


def set_hold(db: Store, workspace: Workspace, hold: Hold | None) -> Workspace:
    return update(db, workspace, hold=hold and hold.text, hold_kind=hold and hold.kind)


def move_base(db: Store, workspace: Workspace, base: str) -> Workspace:
    return update(db, workspace, base=base, first_base=workspace.began)


def retarget(db: Store, workspace: Workspace, target: str) -> Workspace:
    return update(db, workspace, target=target)
