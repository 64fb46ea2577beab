"""git's side of a workspace: its entry under .git/worktrees, and filling its folder."""

import json
import os
from contextlib import suppress
from typing import Any

from pcc_common.errors import PccError
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout, Repo

MARK = "pcc-workspace.json"
"""In the worktree's git directory: the proof that it is a workspace."""
_FILLED = "pcc-filled"


def add(repo: Repo, workspace: Workspace, *what: str) -> Checkout:
    """Register an empty worktree. Hold the repository's lock: two at once trip over each other."""
    git.run(repo.key, "worktree", "add", "--quiet", "--no-checkout", workspace.path, *what)
    checkout = require(workspace)
    mark(checkout.git_dir, workspace)
    _share_git_crypt_keys(checkout)
    return checkout


def _share_git_crypt_keys(checkout: Checkout) -> None:
    """git-crypt looks for its keys in each worktree's own git directory, and fails without them."""
    key, own = checkout.repo.key, f"{checkout.git_dir}/git-crypt"
    if os.path.isdir(f"{key}/git-crypt/keys"):
        # A link, so that `git-crypt lock` leaves no copy behind.
        os.symlink("../../git-crypt", own)
    elif b"git-crypt" in (files.read(f"{key}/config") or b""):
        import shutil

        # It was unlocked in a linked worktree, which may be removed before this one.
        if holder := next((e for e in entries(key) if os.path.isdir(f"{e}/git-crypt/keys")), None):
            shutil.copytree(f"{holder}/git-crypt", own)


def fill(checkout: Checkout, commit: str) -> None:
    """Check the files out, as `worktree add` would. It is the slow part, and needs no lock."""
    in_parallel = ("-c", "checkout.workers=0")
    git.run(checkout.path, *in_parallel, "reset", "--quiet", "--hard", "--no-recurse-submodules")
    with open(f"{checkout.git_dir}/{_FILLED}", "w"):
        pass
    hook = ("hook", "run", "--ignore-missing", "post-checkout")
    done = git.run(checkout.path, *hook, "--", "0" * len(commit), commit, "1", check=False)
    if done.returncode:
        raise PccError(f"the repository's post-checkout hook failed: {git.complaint(done.stderr)}")


def filling_time(checkout: Checkout) -> range:
    """Return when git filled it, in nanoseconds. A file last changed then is as git wrote it.

    An earlier time is an edit too, made after the clock was set back.
    """
    stamps = [f"{checkout.git_dir}/{name}" for name in ("commondir", _FILLED)]
    if not all(map(os.path.exists, stamps)):
        return range(0)
    return range(*(os.stat(stamp).st_mtime_ns for stamp in stamps))


def mark(git_dir: str, workspace: Workspace) -> None:
    fields = ("id", "name", "branch", "target", "base", "state", "kept", "created_at", "borrowed")
    note = {field: getattr(workspace, field) for field in fields}
    scratch = os.path.join(git_dir, f"{MARK}.new")
    with open(scratch, "w") as file:
        json.dump(note, file)
    os.replace(scratch, os.path.join(git_dir, MARK))


def marked(repo_key: str) -> dict[str, dict[str, Any]]:
    """Return the marks of the worktrees that pcc made, by git directory."""
    found = {}
    for entry in entries(repo_key):
        with suppress(ValueError):
            found[entry] = json.loads(files.read(f"{entry}/{MARK}") or b"")
    return found


def entries(repo_key: str) -> list[str]:
    """Return the git directories of all linked worktrees."""
    linked = os.path.join(repo_key, "worktrees")
    return [f"{linked}/{name}" for name in os.listdir(linked)] if os.path.isdir(linked) else []


def is_ours(git_dir: str, workspace: Workspace) -> bool:
    return f'"{workspace.id}"'.encode() in (files.read(os.path.join(git_dir, MARK)) or b"")


def require(workspace: Workspace) -> Checkout:
    found = repos.at(workspace.path)
    if found and found.repo.key == workspace.repo:
        return found
    if os.path.lexists(workspace.path):
        raise PccError(
            f"git no longer knows {workspace.path} as a worktree. Its files are untouched: move "
            f"the folder away, run `pcc session restore {workspace.name}`, and copy them in.",
            code="missing",
        )
    raise PccError(
        f"the folder of {workspace.name}, {workspace.path}, is gone. "
        f"`pcc session restore {workspace.name}` brings back what git has of it.",
        code="missing",
    )


def git_dir(workspace: Workspace) -> str | None:
    """Return the workspace's entry under .git/worktrees, even if its folder is gone."""
    usual = os.path.join(workspace.repo, "worktrees", os.path.basename(workspace.path))
    if is_ours(usual, workspace):
        return usual
    linked = entries(workspace.repo)
    for entry in linked:
        if is_ours(entry, workspace):
            return entry
    # Cut off between `worktree add` and `mark`.
    unmarked = (entry for entry in linked if not os.path.exists(f"{entry}/{MARK}"))
    return next((e for e in unmarked if workspace.step and folder_of(e) == workspace.path), None)


def folder_of(entry: str) -> str:
    """Return where git believes a worktree to be."""
    dot_git = os.fsdecode(files.read(f"{entry}/gitdir") or b"").rstrip("\n")
    return os.path.realpath(os.path.dirname(os.path.join(entry, dot_git)))


def detached_at(checkout: Checkout) -> str:
    """Return the commit of a detached HEAD. For any other, something that is no commit id."""
    return (files.read(f"{checkout.git_dir}/HEAD") or b"").decode(errors="replace").strip()
