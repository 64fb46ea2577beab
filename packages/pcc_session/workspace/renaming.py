"""Renaming a session, its workspace and its branch. The folder stays, for its virtualenv."""

from pcc_common.caller import Caller
from pcc_common.errors import PccError, UsageError, disk_trouble
from pcc_common.state import event_kinds, events, segment_flags, sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, processes
from pcc_common.vcs import git, repos
from pcc_session.checkout import worktrees
from pcc_session.registry import names

RENAMING = "renaming:"


def rename_workspace(caller: Caller, workspace: Workspace, name: str) -> Workspace:
    db, repo = caller.db, caller.repo
    with locks.hold("repo", repo.key):
        workspace = workspaces.require(db, repo.key, workspace.id)
        if not workspace.is_open or workspace.step:
            raise UsageError(f"{workspace.name} is not open. Restore it, with --name, instead.")
        unfit = None if workspace.borrowed else names.unfit_for_branch(repo, name, workspace.target)
        if reason := names.in_use(db, repo, name) or unfit:
            raise UsageError(reason, code="name_taken")
        # The branch keeps a name that a person or the agent gave it.
        if workspace.borrowed or not (
            tip := git.commit(repo.key, f"refs/heads/{workspace.branch}")
        ):
            return _record(db, workspace, name)
        if trouble := disk_trouble(repo.key):
            raise PccError(f"cannot rename {workspace.name}: {trouble}", code="system")
        workspace = workspaces.update(
            db, workspace, step=f"{RENAMING}{name}:{tip}", step_by=processes.myself()
        )
        done = git.run(repo.key, "branch", "--move", workspace.branch, name, check=False)
        workspace = settle(db, workspace)
    if workspace.name != name:
        raise git.GitError(f"cannot rename {workspace.name}: {git.complaint(done.stderr)}")
    return workspace


def settle(db: Store, workspace: Workspace) -> Workspace:
    """Make the store agree with git, however far that came before it was killed or ran out of room.

    git deletes the old branch, then makes the new one, and only then points HEAD to it.
    """
    key, old = workspace.repo, f"refs/heads/{workspace.branch}"
    name, _, tip = (workspace.step or "").removeprefix(RENAMING).partition(":")
    if not git.commit(key, new := f"refs/heads/{name}"):
        if tip and not git.commit(key, old):
            git.run(key, "update-ref", old, tip, "")
        return workspaces.update(db, workspace, step=None, step_by=None)
    for checkout in repos.checkouts(repos.known_as(key)):
        if checkout.branch == workspace.branch and not git.commit(key, old):
            git.run(checkout.path, "symbolic-ref", "HEAD", new)
    return _record(db, workspace, name)


def _record(db: Store, workspace: Workspace, name: str) -> Workspace:
    branch = workspace.branch if workspace.borrowed else name
    with db.transaction():
        retarget = "UPDATE workspaces SET target = ? WHERE repo = ? AND target = ?"
        db.execute(retarget, [branch, workspace.repo, workspace.branch])
        _rename(db, workspace.repo, workspace.id, workspace.name, name)
        workspace = workspaces.update(
            db, workspace, name=name, branch=branch, step=None, step_by=None
        )
    if git_dir := worktrees.git_dir(workspace):
        worktrees.mark(git_dir, workspace)
    return workspace


def rename_session(caller: Caller, session: Session, name: str) -> Session:
    with caller.db.transaction():
        names.choose(name, lambda n: names.in_use(caller.db, caller.repo, n))
        _rename(caller.db, session.repo, session.address, session.name, name)
    return session._replace(name=name)


def _rename(db: Store, repo_key: str, address: str, old: str, new: str) -> None:
    db.execute("UPDATE sessions SET name = ? WHERE address = ?", [new, address])
    for session in sessions.with_address(db, address):
        segment_flags.describe(session)
    events.post(db, repo_key, event_kinds.RENAMED, f"{old} is now {new}", sender=new)
