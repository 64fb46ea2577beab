"""Following a workspace, or a whole repository, that has been moved."""

import os

from pcc_common import files, locks, log, repos, workspaces
from pcc_common.caller import Caller
from pcc_common.store import Store
from pcc_common.workspaces import Workspace


def follow(caller: Caller) -> None:
    known = workspaces.select(caller.db, "repo = ? AND ended_at IS NULL", caller.repo.key)
    for workspace in known:
        if not workspace.step and not os.path.exists(f"{workspace.path}/.git"):
            _follow_worktree(caller, workspace)
    if not known and os.path.isdir(f"{caller.repo.key}/worktrees"):
        _follow_repository(caller)


def reconnect(caller: Caller, git_dir: str) -> str:
    """A worktree and its git directory name each other by path. Mend that, and return its path."""
    from pcc_session import creation, worktrees

    last = worktrees.folder_of(git_dir)
    pointer = os.fsencode(f"/worktrees/{os.path.basename(git_dir)}")
    for folder in (last, os.path.join(creation.root(caller), os.path.basename(last))):
        dot_git = f"{folder}/.git"
        is_adrift = os.path.isfile(dot_git) and not repos.at(folder)
        if is_adrift and (files.read(dot_git) or b"").rstrip().endswith(pointer):
            # `git worktree repair` would also rewrite worktrees that are not ours.
            files.replace(f"{git_dir}/gitdir", os.fsencode(f"{dot_git}\n"))
            files.replace(dot_git, os.fsencode(f"gitdir: {git_dir}\n"))
            if os.path.isdir(f"{git_dir}/modules"):
                worktrees.relink_submodules(repos.require(folder), folder)
            return folder
    return last


def _follow_worktree(caller: Caller, workspace: Workspace) -> None:
    """After `git worktree move` git knows where it is; after `mv`, only a caller in it does."""
    from pcc_session import worktrees

    with locks.hold("repo", workspace.repo):
        git_dir = worktrees.git_dir(workspace)
        if not git_dir or workspaces.by_id(caller.db, workspace.id) != workspace:
            return
        if caller.checkout.git_dir == git_dir and not repos.at(worktrees.folder_of(git_dir)):
            files.replace(f"{git_dir}/gitdir", os.fsencode(f"{caller.checkout.path}/.git\n"))
        moved = repos.at(worktrees.folder_of(git_dir))
        if moved and moved.git_dir == git_dir:
            _relocate(caller.db, workspace, workspace.repo, moved.path)


def _follow_repository(caller: Caller) -> None:
    """The store has its workspaces under the path that it had before."""
    from pcc_session import worktrees

    db, repo, moved = caller.db, caller.repo, {}
    for git_dir, mark in worktrees.marked(repo.key).items():
        workspace = workspaces.by_id(db, mark["id"])
        # If the other repository still has it, this one is only a copy.
        if workspace and not workspace.ended_at and not worktrees.git_dir(workspace):
            moved[git_dir] = workspace
    if not moved:
        return
    with locks.hold("repo", repo.key):
        paths = {git_dir: reconnect(caller, git_dir) for git_dir in moved}
        with db.transaction():
            for git_dir, workspace in moved.items():
                _relocate(db, workspace, repo.key, paths[git_dir])
            for old_key in {w.repo for w in moved.values() if not os.path.isdir(w.repo)}:
                _rekey(db, repos.known_as(old_key), repo)
    log.say("the repository has been moved, and its workspaces are linked to it again.")


def _relocate(db: Store, workspace: Workspace, repo_key: str, path: str) -> None:
    with db.transaction():
        workspaces.update(db, workspace, repo=repo_key, path=path)
        its_sessions = "UPDATE sessions SET repo = ?, path = ? WHERE repo = ? AND path = ?"
        db.execute(its_sessions, [repo_key, path, workspace.repo, workspace.path])


def _rekey(db: Store, old: repos.Repo, new: repos.Repo) -> None:
    db.execute("UPDATE sessions SET path = ? WHERE repo = ? AND is_main", [new.root, old.key])
    for table in ("workspaces", "sessions", "events"):
        db.execute(f"UPDATE {table} SET repo = ? WHERE repo = ?", [new.key, old.key])
    db.execute("UPDATE sessions SET origin = ? WHERE origin = ?", [new.root, old.root])
