"""Following a repository that has been moved. The store knows it by its path.

A note in its git directory says where it was last seen. A copy has that note too, but then so
does the original.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from pcc_common import config
from pcc_common.errors import PccError
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.system import files, locks, log
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout, Repo

NOTE = "pcc-place"


def former(repo: Repo) -> Repo | None:
    """Return REPO's old place, if it has been moved and the store has yet to follow."""
    noted = _noted(repo.key)
    if noted and noted.key == repo.key:
        return None
    if noted and not _noted(noted.key):
        return noted
    _note(repo)
    return None


def follow(db: Store, old: Repo, new: Repo) -> None:
    """Move all that is stored of OLD over to NEW. If this is cut off it can be done again."""
    with locks.hold("move", timeout=db.patience):
        known = workspaces.select(db, "repo = ? AND ended_at IS NULL", old.key)
        folders = {w.id: relink(new.key, _likely_folders(w.path, old, new)) for w in known}
        with db.transaction():
            before = db.total_changes
            for table in _path_columns(db):
                rekey = f"UPDATE OR IGNORE {table} SET repo = ? WHERE repo = ?"
                db.execute(rekey, [new.key, old.key])
            if is_news := db.total_changes > before:
                repath(db, new.key, old.root, new.root)
            for workspace in workspaces.select(db, "repo = ?", new.key):
                repath(db, new.key, workspace.path, folders.get(workspace.id) or workspace.path)
        settings = config.Config(Repo(old.key, new.root))
        if settings.repo_file and settings.is_trusted:
            config.trust(new, settings.repo_file.content)
            config.trust(old, None)
        _note(new)
    if is_news:
        log.say(f"the repository was moved from {old.root}, and pcc has followed it.")


def repath(db: Store, repo_key: str, old: str, new: str) -> None:
    """In the repository's rows, change the folder OLD, and what lies in it, to NEW."""
    for table, columns in _path_columns(db).items() if old != new else ():
        for column in columns:
            db.execute(
                f"UPDATE OR IGNORE {table} SET {column} = ?1 || substr({column}, length(?2) + 1)"
                f" WHERE repo = ?3 AND substr({column} || '/', 1, length(?2) + 1) = ?2 || '/'",
                [new, old, repo_key],
            )


def relink(repo_key: str, folders: Iterable[str]) -> str | None:
    """Repair the first of FOLDERS that is a worktree of this repository, and return it.

    A worktree and its git directory name each other by path.
    """
    for folder in folders:
        dot_git = f"{folder}/.git"
        name = repos.pointer(folder)[1]
        git_dir, found = f"{repo_key}/worktrees/{name}", repos.at(folder)
        if name and os.path.isdir(git_dir) and (not found or found.git_dir == git_dir):
            # `git worktree repair` would also rewrite worktrees that are not ours.
            files.replace(f"{git_dir}/gitdir", os.fsencode(f"{dot_git}\n"))
            files.replace(dot_git, os.fsencode(f"gitdir: {git_dir}\n"))
            if os.path.isdir(f"{git_dir}/modules"):
                relink_submodules(repos.require(folder), folder)
            return folder
    return None


def relink_submodules(checkout: Checkout, top: str) -> None:
    """Repair the paths by which submodules and their git directories name each other."""
    from pcc_common.vcs import git

    for folder, _, present in os.walk(top):
        pointer = os.fsdecode(files.read(f"{folder}/.git") or b"") if ".git" in present else ""
        if module := pointer.rpartition("/worktrees/")[2].partition("/modules/")[2].strip():
            git_dir = f"{checkout.git_dir}/modules/{module}"
            files.replace(
                f"{folder}/.git", os.fsencode(f"gitdir: {os.path.relpath(git_dir, folder)}\n")
            )
            setting = ("core.worktree", os.path.relpath(folder, git_dir))
            git.run(checkout.path, "config", "--file", f"{git_dir}/config", *setting)


def _likely_folders(path: str, old: Repo, new: Repo) -> list[str]:
    """List where a workspace may be now.

    It stayed, or moved along, or its `{repo}-worktrees` was renamed to match.
    """
    between, name = os.path.split(os.path.relpath(path, old.root))
    renamed = between.replace(os.path.basename(old.root), os.path.basename(new.root))
    return [path, *(os.path.realpath(f"{new.root}/{way}/{name}") for way in (between, renamed))]


def _path_columns(db: Store) -> dict[str, list[str]]:
    """Return each table whose rows belong to a repository, with the paths that it declared."""
    query = "SELECT name, paths FROM repo_tables WHERE name IN (SELECT name FROM sqlite_master)"
    return {table: paths.split() for table, paths in db.execute(query)}


def _noted(repo_key: str) -> Repo | None:
    with suppress(OSError):
        key, _, root = os.fsdecode(files.read(f"{repo_key}/{NOTE}") or b"").partition("\0")
        return Repo(key, root) if root else None
    return None


def _note(repo: Repo) -> None:
    # A repository that cannot be written is still good to read.
    with suppress(OSError, PccError):
        files.replace(f"{repo.key}/{NOTE}", os.fsencode(f"{repo.key}\0{repo.root}"))
