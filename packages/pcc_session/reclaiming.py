"""Removing a workspace only if nothing would go with it."""

from pcc_common import log, repos, workspaces
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.sessions import Session
from pcc_common.workspaces import Workspace
from pcc_session import removal, standing, trash, worktrees


def reclaim(caller: Caller, workspace: Workspace, *, dry_run: bool = False) -> Workspace:
    """Remove it if it is empty or merged, or raise `removal.Kept`."""
    workspace = follow_move(caller, workspace)
    removal.check(caller.db, workspace)
    judged = standing.assess(caller, workspace)
    if judged.work:
        raise removal.Kept(workspace, f"it has {judged.work}. Resume, land or discard it.")
    if dry_run:
        state = workspaces.LANDED if judged.merge else workspaces.DISCARDED
        return workspace._replace(state=state, reason=_reason(judged))
    return _remove(caller, workspace, judged)


def follow_move(caller: Caller, workspace: Workspace) -> Workspace:
    """After `git worktree move` or `repair`, git knows where it is."""
    if workspace.is_open and not workspace.checkout and (git_dir := worktrees.git_dir(workspace)):
        moved = repos.at(worktrees.folder_of(git_dir))
        if moved and moved.git_dir == git_dir:
            return workspaces.update(caller.db, workspace, path=moved.path)
    return workspace


def after(caller: Caller, session: Session) -> None:
    """When a session has ended: remove its workspace or leave it parked, and tell the person."""
    workspace = workspaces.by_id(caller.db, session.address)
    if not workspace or not workspace.is_open:
        return
    name, judged = workspace.name, standing.assess(caller, workspace)
    if judged.work or workspace.kept:
        log.say(
            f"parked {name} with {judged.work or 'no changes'}. Go on with "
            f"`pcc-session resume {name}`, or land it with `pcc-merge land {name}`."
        )
        return
    try:
        _remove(caller, workspace, judged)
    except PccError as error:
        log.say(str(error))
        return
    if ignored := len(trash.bundles(workspace.id)[-1].paths):
        files = standing.plural(ignored, "ignored file")
        log.say(f"removed {name}; `pcc-session restore {name}` brings back its {files}.")


def _remove(caller: Caller, workspace: Workspace, judged: standing.Standing) -> Workspace:
    if judged.merge and judged.tips and workspace.landed_tip != judged.tips[0]:
        landing = {"landed_tip": judged.tips[0], "landed_commit": judged.merge.commit}
        workspace = workspaces.update(caller.db, workspace, **landing)
    return removal.remove(caller.db, workspace, _reason(judged), judged)


def _reason(judged: standing.Standing) -> str:
    return removal.MERGED if judged.merge else removal.EMPTY
