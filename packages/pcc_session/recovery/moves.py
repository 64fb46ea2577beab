"""Following a workspace that has been moved or removed behind the store's back."""

import os
from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.state import relocation, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, locks
from pcc_common.vcs import repos


def follow(caller: Caller) -> None:
    known = workspaces.select(caller.db, "repo = ? AND ended_at IS NULL", caller.repo.key)
    for workspace in known:
        if not workspace.step and not os.path.exists(f"{workspace.path}/.git"):
            _follow_worktree(caller, workspace, {other.path for other in known})
    if not known and os.path.isdir(f"{caller.repo.key}/worktrees"):
        _follow_marks(caller)


def reconnect(caller: Caller, git_dir: str) -> str:
    """Link a worktree to its repository, either of which may have moved, and return its path."""
    from pcc_session.checkout import worktrees
    from pcc_session.workspace import creation

    last = worktrees.folder_of(git_dir)
    likely = (last, os.path.join(creation.root(caller), os.path.basename(last)))
    return relocation.relink(caller.repo.key, (f for f in likely if not repos.at(f))) or last


def _follow_worktree(caller: Caller, workspace: Workspace, taken: set[str]) -> None:
    from pcc_session.checkout import worktrees
    from pcc_session.removal import removal, trash

    with locks.hold("repo", workspace.repo):
        if workspaces.by_id(caller.db, workspace.id) != workspace:
            return
        if git_dir := worktrees.git_dir(workspace):
            if folder := _find_folder(caller, git_dir, taken):
                with caller.db.transaction():
                    relocation.repath(caller.db, workspace.repo, workspace.path, folder)
            return
        # It was removed, and the store has since lost its latest changes.
        bundle = None if os.path.lexists(workspace.path) else trash.to_restore(workspace.id)
        if bundle and bundle.note.reason != trash.UNFINISHED:
            workspaces.update(caller.db, workspace, **removal.ending(workspace, bundle))
        elif workspace.borrowed == workspaces.WORKTREE:  # Whoever made it has removed it.
            with suppress(removal.Kept):  # Its session has yet to end.
                removal.sweep(caller.db, removal.begin(caller.db, workspace, removal.EMPTY))


def _find_folder(caller: Caller, git_dir: str, taken: set[str]) -> str | None:
    """Return where a moved worktree is: where git says, or after a plain `mv`, a likely place."""
    from pcc_session.checkout import worktrees

    def is_it(folder: str) -> bool:
        found = repos.at(folder) if os.access(folder, os.X_OK) else None
        return found is not None and found.git_dir == git_dir

    if is_it(last := reconnect(caller, git_dir)):
        return last
    parent = os.path.dirname(last)
    beside = (f"{parent}/{name}" for name in (os.listdir(parent) if os.path.isdir(parent) else ()))
    moved = next((f for f in (caller.checkout.path, *beside) if f not in taken and is_it(f)), None)
    if moved and not repos.at(worktrees.folder_of(git_dir)):
        files.replace(f"{git_dir}/gitdir", os.fsencode(f"{moved}/.git\n"))
        return moved
    return None


def _follow_marks(caller: Caller) -> None:
    """Follow a moved repository by its worktrees' marks, for when its own note does not tell."""
    from pcc_session.checkout import worktrees

    db, repo = caller.db, caller.repo
    for git_dir, mark in worktrees.marked(repo.key).items():
        workspace = workspaces.by_id(db, mark["id"])
        # If the other repository still has it, this one is only a copy.
        if not workspace or workspace.ended_at or worktrees.git_dir(workspace):
            continue
        if not os.path.isdir(workspace.repo):
            relocation.follow(db, repos.known_as(workspace.repo), repo)
            continue
        with locks.hold("repo", repo.key):
            path = reconnect(caller, git_dir)
            with db.transaction():
                workspaces.update(db, workspace, repo=repo.key, path=path)
                its_sessions = "UPDATE sessions SET repo = ?, path = ? WHERE address = ?"
                db.execute(its_sessions, [repo.key, path, workspace.id])
