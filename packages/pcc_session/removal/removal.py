"""The one way in which a worktree is removed.

Each step is recorded before it starts, and each can be done again:

    removing   its work is saved in git; its folder is renamed for staging, which is the point of no
               return; what git cannot give back moves from there to the trash
    ending     its git directory and its branch go
    sweeping   the staged folder is deleted, outside the lock

`git worktree remove` would delete ignored files, and cannot be taken up again half-way.
"""

import os
import time
from contextlib import suppress
from typing import Any

from pcc_common.errors import Refused
from pcc_common.state import event_kinds, events, sessions, workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, locks, processes
from pcc_common.vcs import git, repos
from pcc_session.checkout import copying, ties, unlanded_work, worktrees
from pcc_session.registry import ports
from pcc_session.removal import leftovers, neighbours, saving, trash

EMPTY, MERGED, REQUESTED, EXPIRED = "empty", "merged", "requested", "expired"
UNFINISHED = trash.UNFINISHED
REMOVING, ENDING, SWEEPING = "removing", "ending", "sweeping"


class Kept(Refused):
    code = "kept"

    def __init__(self, workspace: Workspace, why: str) -> None:
        super().__init__(f"kept {workspace.name}: {why}")


def remove(
    db: Store, workspace: Workspace, reason: str, judged: unlanded_work.WorkAssessment | None = None
) -> Workspace:
    """Save, then remove. With JUDGED, only if it still stands as it did when it was judged."""
    with locks.hold("repo", workspace.repo):
        current = workspaces.by_id(db, workspace.id)
        was_spare = workspace.state == workspaces.SPARE
        if not current or (current.state == workspaces.SPARE) != was_spare:
            raise Kept(workspace, "another command has just taken it.")
        if current.ended_at and reason != UNFINISHED:
            return current
        workspace = begin(db, current, reason, judged)
    return sweep(db, workspace)


def begin(
    db: Store, workspace: Workspace, reason: str, judged: unlanded_work.WorkAssessment | None = None
) -> Workspace:
    """Do every step but the sweeping. Hold the repository's lock."""
    if workspace.borrowed == workspaces.WORKTREE:
        return _forget(db, workspace, reason)
    if reason != UNFINISHED:
        check(db, workspace)
        check_neighbours(workspace)
    bundle = trash.create(workspace.id, _save(workspace, reason, judged))
    workspace = workspaces.update(db, workspace, step=REMOVING, step_by=processes.myself())
    if bundle.note.has_folder:
        if checkout := workspace.checkout:
            ties.release(checkout)
        os.rename(workspace.path, staging_path(workspace))
    return continue_removal(db, workspace, bundle)


def check(db: Store, workspace: Workspace) -> None:
    """Raise `Kept` if the workspace may not be removed, whatever it holds."""
    if workspace.step:
        raise Kept(workspace, "another command is working on it. Try again when that is done.")
    stays = workspace.borrowed == workspaces.WORKTREE
    for session in sessions.select(db, "ended_at IS NULL"):
        is_in_it = not stays and files.is_within(session.path, workspace.path)
        if (is_in_it or session.address == workspace.id) and session.is_live:
            raise Kept(workspace, f"a session runs in it. End it: `pcc stop {session.name}`.")
    if stays:
        return
    git_dir = worktrees.git_dir(workspace)
    if git_dir and os.path.exists(f"{git_dir}/locked"):
        raise Kept(workspace, f"git has it locked. Run `git worktree unlock` on {workspace.path}.")
    if os.path.lexists(workspace.path):
        checkout = workspace.checkout
        if not checkout or checkout.git_dir != git_dir:
            raise Kept(
                workspace, f"{workspace.path} is not the worktree that pcc made. Move it away."
            )


def check_neighbours(workspace: Workspace) -> None:
    """Raise `Kept` if it has just been moved, or holds another worktree.

    This reads about every worktree, so call it only for one that is about to go.
    """
    git_dir = worktrees.git_dir(workspace)
    for entry, folder in neighbours.folders(repos.known_as(workspace.repo)).items():
        matters = entry == git_dir or files.is_within(folder, workspace.path)
        if matters and folder != workspace.path and (other := repos.at(folder)):
            if other.git_dir == git_dir:
                raise Kept(workspace, f"it has just been moved to {folder}. Try again.")
            if other.repo.key == workspace.repo and entry != git_dir:
                raise Kept(workspace, f"the worktree {folder} lies in it. Remove that first.")


def continue_removal(db: Store, workspace: Workspace, bundle: trash.Bundle) -> Workspace:
    """Do the steps from the point of no return to the sweeping. Hold the repository's lock."""
    note = bundle.note
    if workspace.step == REMOVING:
        if note.has_folder:
            bundle.take_in(staging_path(workspace), saving.for_trash(staging_path(workspace), note))
        workspace = _mark_ended(db, workspace, bundle)
    if note.git_dir and note.git_dir == worktrees.git_dir(workspace):
        if note.keep_git_dir:
            trash.move(note.git_dir, bundle.git_dir)
        # Renamed first, so that git never meets half an entry.
        trash.move(note.git_dir, _git_staging_path(workspace))
    _delete_branch(db, workspace, note.branch_tip)
    return workspaces.update(db, workspace, step=SWEEPING)


def sweep(db: Store, workspace: Workspace) -> Workspace:
    leftovers.end_or_name(db, workspace, staging_path(workspace))
    copying.delete(staging_path(workspace))
    copying.delete(_git_staging_path(workspace))
    return workspaces.update(db, workspace, step=None, step_by=None)


def staging_path(workspace: Workspace) -> str:
    return os.path.join(os.path.dirname(workspace.path), f".removing-{workspace.id}")


def _git_staging_path(workspace: Workspace) -> str:
    return os.path.join(workspace.repo, f"pcc-removing-{workspace.id}")


def ending(workspace: Workspace, bundle: trash.Bundle) -> dict[str, Any]:
    """Return what a removal changes in a workspace's row."""
    note = bundle.note
    state = workspaces.LANDED if note.reason == MERGED else workspaces.DISCARDED
    return {
        "state": workspaces.SPARE if workspace.state == workspaces.SPARE else state,
        "reason": note.reason,
        "tip": note.head or workspace.base,
        "ended_at": bundle.made_at,
    }


def _forget(db: Store, workspace: Workspace, reason: str) -> Workspace:
    """End the record of a worktree that pcc did not make. Its files and its branch stay."""
    check(db, workspace)
    checkout = workspace.checkout
    tip = (checkout and git.commit(checkout.path, "HEAD")) or workspace.base
    reason = MERGED if tip == workspace.landed_tip else reason
    if git_dir := worktrees.git_dir(workspace):
        os.unlink(os.path.join(git_dir, worktrees.MARK))
    state = workspaces.LANDED if reason == MERGED else workspaces.DISCARDED
    return workspaces.update(
        db, workspace, state=state, reason=reason, tip=tip, ended_at=time.time()
    )


def _save(
    workspace: Workspace, reason: str, judged: unlanded_work.WorkAssessment | None
) -> trash.Note:
    checkout = workspace.checkout
    if judged and unlanded_work.tips(workspace, checkout) != judged.tips:
        raise Kept(workspace, "it has just gained a commit.")
    is_filled = checkout and os.path.exists(f"{checkout.git_dir}/index")
    work = unlanded_work.uncommitted(checkout) if checkout and is_filled else []
    if judged and work:
        raise Kept(workspace, f"it has just gained {' and '.join(work)}.")
    note = saving.in_git(workspace, reason, has_uncommitted=bool(work))
    is_a_copy = workspace.borrowed == workspaces.COMMITS
    return note._replace(has_work=note.has_work or (reason == REQUESTED and not is_a_copy))


def _mark_ended(db: Store, workspace: Workspace, bundle: trash.Bundle) -> Workspace:
    ports.release(db, workspace.path)
    if workspace.ended_at:  # A restore is being rolled back: it ended before, and so it stays.
        return workspaces.update(db, workspace, step=ENDING)
    with db.transaction():
        if workspace.state != workspaces.SPARE:
            text = f"{workspace.name} was removed ({bundle.note.reason})"
            events.post(
                db, workspace.repo, event_kinds.WORKSPACE_REMOVED, text, sender=workspace.name
            )
        return workspaces.update(db, workspace, **ending(workspace, bundle), step=ENDING)


def _delete_branch(db: Store, workspace: Workspace, saved_tip: str | None) -> None:
    """Delete the branch that pcc made, if it is unused and at the commit that was saved."""
    repo, branch = repos.known_as(workspace.repo), workspace.branch
    if not saved_tip or workspace.borrowed or workspace.state == workspaces.SPARE:
        return
    if neighbours.have_checked_out(repo, branch):
        return
    aiming = workspaces.select(db, "repo = ? AND target = ? AND step IS NULL", repo.key, branch)
    if any(other.is_open for other in aiming):
        return
    with suppress(git.GitError):
        git.run(repo.key, "update-ref", "-d", f"refs/heads/{branch}", saved_tip)
        if os.fsencode(f'[branch "{branch}"]') in (files.read(f"{repo.key}/config") or b""):
            git.run(repo.key, "config", "--remove-section", f"branch.{branch}")
