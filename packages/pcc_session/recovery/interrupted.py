"""Finishing, or rolling back, what a killed command left half done."""

import os

from pcc_common.caller import Caller
from pcc_common.errors import PccError, explain
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log, processes
from pcc_session.recovery import moves
from pcc_session.registry import session_backup


def recover(caller: Caller) -> None:
    """Finish or roll back what was cut off, and report what cannot be. Most calls run no git."""
    db, repo_key = caller.db, caller.repo.key
    try:
        moves.follow(caller)
    except (PccError, OSError) as error:
        log.say(f"cannot follow a workspace that was moved: {explain(error)}")
    if any(session.repo == repo_key for session in session_backup.lost(db)):
        _find_agents_again(caller)
    if not _cut_off(db, repo_key):
        return
    with locks.hold("repo", repo_key):
        for workspace in _cut_off(db, repo_key):
            try:
                _take_up(db, workspace)
            except (PccError, OSError) as error:
                log.say(f"cannot finish an earlier change to {workspace.name}: {explain(error)}")


def _find_agents_again(caller: Caller) -> None:
    """Without waiting to be asked, or the next agent would be given one of their checkouts."""
    from pcc_session.recovery import rebuilding

    if agents := rebuilding.rebuild(caller, dry_run=False)[1]:
        found = log.listed(session.name for session in agents)
        log.say(f"the store had no record of {found}, still running, and now has.")


def _cut_off(db: Store, repo_key: str) -> list[Workspace]:
    busy = workspaces.select(db, "repo = ? AND step IS NOT NULL", repo_key)
    return [w for w in busy if w.step_by and processes.is_alive(w.step_by) is False]


def _take_up(db: Store, workspace: Workspace) -> None:
    from pcc_session.removal import removal, trash
    from pcc_session.workspace import renaming

    step = workspace.step or ""
    if step.startswith(renaming.RENAMING):
        renaming.settle(db, workspace)
        return
    if step in (removal.REMOVING, removal.ENDING):
        bundle = trash.bundles(workspace.id)[-1]
        untouched = bundle.note.has_folder and not os.path.exists(removal.staging_path(workspace))
        if step == removal.ENDING or not untouched:
            workspace = removal.continue_removal(db, workspace, bundle)
        elif bundle.note.reason == removal.UNFINISHED:
            workspace = removal.begin(db, workspace, removal.UNFINISHED)
        else:
            workspaces.update(db, workspace, step=None, step_by=None)
            trash.drop(bundle)
            return
    elif step != removal.SWEEPING:
        workspace = removal.begin(db, workspace, removal.UNFINISHED)
    removal.sweep(db, workspace)
