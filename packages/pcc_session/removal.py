"""The one way in which a worktree is removed.

Each step is recorded before it starts, and each can be done again:

    removing   its work is saved in git; its folder is renamed to a tomb, which is the point of no
               return; what git cannot give back moves from there to the trash
    ending     its git directory and its branch go
    sweeping   the tomb is deleted, outside the lock

`git worktree remove` would delete ignored files, and cannot be taken up again half-way.
"""

import os
import time
from contextlib import suppress

from pcc_common import (
    events,
    files,
    git,
    locks,
    processes,
    repos,
    sessions,
    snapshots,
    template_files,
    workspaces,
)
from pcc_common.errors import Refused
from pcc_common.repos import Checkout
from pcc_common.store import Store
from pcc_common.workspaces import Workspace
from pcc_session import contents, copying, ports, standing, trash, worktrees

EMPTY, MERGED, REQUESTED, UNFINISHED, EXPIRED = (
    "empty",
    "merged",
    "requested",
    "unfinished",
    "expired",
)
REMOVING, ENDING, SWEEPING = "removing", "ending", "sweeping"


class Kept(Refused):
    code = "kept"

    def __init__(self, workspace: Workspace, why: str) -> None:
        super().__init__(f"kept {workspace.name}: {why}")


def remove(
    db: Store, workspace: Workspace, reason: str, judged: standing.Standing | None = None
) -> Workspace:
    """Save, then remove. With JUDGED, only if it still stands as it did when it was judged."""
    with locks.hold("repo", workspace.repo):
        current = workspaces.by_id(db, workspace.id)
        if not current or (current.state == workspaces.SPARE) != (
            workspace.state == workspaces.SPARE
        ):
            raise Kept(workspace, "another command has just taken it.")
        if current.ended_at and reason != UNFINISHED:
            return current
        workspace = begin(db, current, reason, judged)
    return sweep(db, workspace)


def begin(
    db: Store, workspace: Workspace, reason: str, judged: standing.Standing | None = None
) -> Workspace:
    """All but the sweeping. Hold the repository's lock."""
    if reason != UNFINISHED:
        check(db, workspace)
    bundle = trash.create(workspace.id, _save(workspace, reason, judged))
    workspace = workspaces.update(db, workspace, step=REMOVING, step_by=processes.myself())
    if bundle.note.has_folder:
        os.rename(workspace.path, tomb(workspace))
    return carry_on(db, workspace, bundle)


def check(db: Store, workspace: Workspace) -> None:
    """Raise `Kept` if the workspace may not be removed, whatever it holds."""
    if workspace.step:
        raise Kept(workspace, "another command is working on it. Try again when that is done.")
    for session in sessions.select(db, "ended_at IS NULL"):
        if files.is_within(session.path, workspace.path) and session.is_live:
            raise Kept(
                workspace, f"a session runs in it. End it: `pcc-session stop {session.name}`."
            )
    git_dir = worktrees.git_dir(workspace)
    if git_dir and os.path.exists(f"{git_dir}/locked"):
        raise Kept(workspace, f"git has it locked. Run `git worktree unlock` on {workspace.path}.")
    if os.path.lexists(workspace.path):
        checkout = workspace.checkout
        if not checkout or checkout.git_dir != git_dir:
            raise Kept(
                workspace, f"{workspace.path} is not the worktree that pcc made. Move it away."
            )
    for other in repos.checkouts(repos.known_as(workspace.repo)):
        if other.path != workspace.path and files.is_within(other.path, workspace.path):
            raise Kept(workspace, f"the worktree {other.path} lies in it. Remove that first.")


def carry_on(db: Store, workspace: Workspace, bundle: trash.Bundle) -> Workspace:
    """From the point of no return up to the sweeping. Hold the repository's lock."""
    note = bundle.note
    if workspace.step == REMOVING:
        if note.has_folder:
            bundle.take_in(tomb(workspace), _keepsakes(tomb(workspace), note))
        workspace = _mark_ended(db, workspace, note)
    if note.git_dir and note.git_dir == worktrees.git_dir(workspace):
        if note.keep_git_dir:
            trash.move(note.git_dir, bundle.git_dir)
        # Renamed first, so that git never meets half an entry.
        trash.move(note.git_dir, _git_tomb(workspace))
    _delete_branch(db, workspace, note.branch_tip)
    return workspaces.update(db, workspace, step=SWEEPING)


def sweep(db: Store, workspace: Workspace) -> Workspace:
    copying.delete(tomb(workspace))
    copying.delete(_git_tomb(workspace))
    return workspaces.update(db, workspace, step=None, step_by=None)


def tomb(workspace: Workspace) -> str:
    return os.path.join(os.path.dirname(workspace.path), f".removing-{workspace.id}")


def _git_tomb(workspace: Workspace) -> str:
    return os.path.join(workspace.repo, f"pcc-removing-{workspace.id}")


def _save(workspace: Workspace, reason: str, judged: standing.Standing | None) -> trash.Note:
    git_dir, checkout = worktrees.git_dir(workspace), repos.at(workspace.path)
    label = f"{workspace.name}/{workspace.id}"
    branch_tip = git.commit(workspace.repo, f"refs/heads/{workspace.branch}")
    note = trash.Note(
        reason,
        branch_tip=branch_tip,
        git_dir=git_dir,
        # What is unfinished may have failed because something else took its path.
        has_folder=os.path.isdir(workspace.path) and (not checkout or checkout.git_dir == git_dir),
    )
    if judged and standing.tips(workspace, workspace.checkout) != judged.tips:
        raise Kept(workspace, "it has just gained a commit.")
    if not git_dir or not os.path.exists(f"{git_dir}/index"):
        saved = branch_tip and snapshots.keep(workspace.repo, label, branch_tip)
        return note._replace(saved=saved, head=branch_tip, has_work=reason == REQUESTED)

    found = checkout or Checkout(repos.known_as(workspace.repo), git_dir, git_dir)
    head = git.commit(found.path, "HEAD")
    also = [*filter(None, [branch_tip]), *_abandoned(found)]
    note = note._replace(head=head, head_branch=found.branch, has_work=reason == REQUESTED)
    if not checkout:  # Its files are gone, but what was staged is still in git.
        staged = git.ask(git_dir, "write-tree") or f"{head}^{{tree}}"
        kept = snapshots.commit(git_dir, staged, filter(None, [head, *also]), f"pcc: {label}")
        return note._replace(saved=snapshots.keep(git_dir, label, kept), keep_git_dir=True)

    work = standing.uncommitted(checkout)
    if judged and work:
        raise Kept(workspace, f"it has just gained {' and '.join(work)}.")
    keep_submodules = not contents.submodules_are_pristine(checkout, contents.index(checkout))
    return note._replace(
        saved=snapshots.save(checkout, label, also=also),
        keep_git_dir=bool(work) or keep_submodules,
        keep_submodules=keep_submodules,
        has_work=note.has_work or bool(work) or len(also) > bool(branch_tip),
    )


def _abandoned(checkout: Checkout) -> list[str]:
    """Commits that only this worktree knows: left behind on a detached HEAD, or being merged in."""
    reflog = git.ask(checkout.path, "reflog", "show", "--format=%H %gs", "HEAD", "--") or ""
    moves = [row.split() for row in reflog.splitlines()]
    left = [
        move[4]
        for move in moves
        if move[1:4] == ["checkout:", "moving", "from"] and len(move[4]) >= 40
    ]
    if checkout.operation:
        left += ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD"]
        for stash in ("MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"):
            left += (files.read(f"{checkout.git_dir}/{stash}") or b"").decode().split()
    if not left:
        return []
    others = ("--not", "HEAD", "--branches", "--remotes", "--tags", "--")
    return git.text(checkout.path, "rev-list", "--ignore-missing", *left, *others).split()


def _keepsakes(top: str, note: trash.Note) -> set[str]:
    """Judged in the tomb, so that what was written after the saving is kept too."""
    checkout = repos.at(top)
    if not checkout or not os.path.exists(f"{checkout.git_dir}/index"):
        return set(contents.loose(top, {}))
    tracked = contents.index(checkout)
    # A submodule's git directory still names the old path, so git cannot look inside one.
    status = git.fields(top, *snapshots.STATUS, "--ignore-submodules=all")
    changed = (c.path for c in snapshots.changes(checkout, status) if c.path in tracked)
    paths = {path for path in changed if snapshots.is_file(checkout, path)}
    paths.update(contents.loose(top, tracked), contents.hidden_edits(checkout, tracked))
    paths -= template_files.unchanged(checkout, paths)
    if note.keep_submodules:
        paths.update(contents.submodules(checkout, tracked))
    return paths


def _mark_ended(db: Store, workspace: Workspace, note: trash.Note) -> Workspace:
    ports.release(db, workspace.path)
    if workspace.ended_at:  # A restore is being rolled back: it ended before, and so it stays.
        return workspaces.update(db, workspace, step=ENDING)
    state = workspaces.LANDED if note.reason == MERGED else workspaces.DISCARDED
    with db.transaction():
        if workspace.state == workspaces.SPARE:
            state = workspaces.SPARE
        else:
            text = f"{workspace.name} was removed ({note.reason})"
            events.post(db, workspace.repo, "workspace_removed", text, sender=workspace.name)
        ending = {"state": state, "reason": note.reason, "tip": note.head or workspace.base}
        return workspaces.update(db, workspace, **ending, ended_at=time.time(), step=ENDING)


def _delete_branch(db: Store, workspace: Workspace, saved_tip: str | None) -> None:
    """Only the branch that pcc made, only at the commit that was saved, and only if unused."""
    repo, branch = repos.known_as(workspace.repo), workspace.branch
    if not saved_tip or workspace.state == workspaces.SPARE:
        return
    if any(checkout.branch == branch for checkout in repos.checkouts(repo)):
        return
    if any(other.target == branch for other in workspaces.open_in(db, repo.key)):
        return
    with suppress(git.GitError):
        git.run(repo.key, "update-ref", "-d", f"refs/heads/{branch}", saved_tip)
        if os.fsencode(f'[branch "{branch}"]') in (files.read(f"{repo.key}/config") or b""):
            git.run(repo.key, "config", "--remove-section", f"branch.{branch}")
