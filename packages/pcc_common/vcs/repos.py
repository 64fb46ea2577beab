"""Finding the repository and the checkout that a directory belongs to.

This reads git's files rather than running git: hooks cannot afford a child process.
"""

import os
import re
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.system import files


class Repo(NamedTuple):
    key: str
    """The real path of the git common directory: what the store knows a repository by."""
    root: str
    """The main checkout: what records call `repo`. For a bare repository, the key."""


class Checkout(NamedTuple):
    repo: Repo
    path: str
    git_dir: str

    @property
    def is_main(self) -> bool:
        return self.git_dir == self.repo.key

    @property
    def branch(self) -> str | None:
        """The branch that is checked out or being rebased. None when detached."""
        for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
            ref = _line(self.git_dir, name).removeprefix("ref: ")
            if ref == "refs/heads/.invalid":  # The reftable format keeps HEAD elsewhere.
                from pcc_common.vcs import git

                ref = git.ask(self.path, "symbolic-ref", "-q", "HEAD") or ""
            if ref.startswith("refs/heads/"):
                return ref.removeprefix("refs/heads/")
        return None

    @property
    def operation(self) -> str | None:
        """What git is in the middle of here, if anything."""
        present = os.path.exists
        found = next((w for name, w in _OPERATIONS if present(f"{self.git_dir}/{name}")), None)
        # The reftable format keeps two of them as refs. Each comes with a message.
        if not found and present(f"{self.git_dir}/MERGE_MSG") and self.has_reftable:
            from pcc_common.vcs import git

            refs = ((name, what) for name, what in _OPERATIONS if name.endswith("_HEAD"))
            return next((w for name, w in refs if git.commit(self.path, name)), None)
        return found

    @property
    def has_reftable(self) -> bool:
        return os.path.isdir(f"{self.repo.key}/reftable")


_OPERATIONS = (
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
)

# With --separate-git-dir, git itself does not know where the main checkout is.
ROOT_NOTE = "pcc-root"


def find(directory: str) -> Checkout | None:
    """The checkout that holds DIRECTORY, which need not exist."""
    path = os.path.realpath(directory)
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(":")
    while not (found := at(path)):
        if path == "/" or (path := os.path.dirname(path)) in ceilings:
            return None
    return found


def require(directory: str) -> Checkout:
    if found := find(directory):
        return found
    problem = f"{directory} is not in a git repository. Go to one, or name one with -C."
    top = os.path.realpath(directory)
    while not (key := pointer(top)[0]) and top != "/":
        top = os.path.dirname(top)
    if key:
        problem = (
            f"{top} was a worktree of {known_as(key).root}, which is gone or has forgotten it. "
            "Its files are untouched. Run `pcc doctor` in the repository, wherever that is."
        )
    raise UsageError(problem, code="no_repository")


def pointer(folder: str) -> tuple[str, str]:
    """Return the repository that a worktree's .git file names, and its entry there, or blanks."""
    said = _line(folder, ".git") if os.path.isfile(f"{folder}/.git") else ""
    key, _, name = said.removeprefix("gitdir: ").rpartition("/worktrees/")
    return (os.path.join(folder, key), name) if key else ("", "")


def at(path: str) -> Checkout | None:
    """The checkout whose top is exactly PATH, a real path."""
    dot_git = os.path.join(path, ".git")
    if os.path.isfile(dot_git):
        dot_git = os.path.join(path, _line(path, ".git").removeprefix("gitdir: "))
    if os.path.isfile(os.path.join(dot_git, "HEAD")):
        git_dir = os.path.realpath(dot_git)
        key = os.path.realpath(os.path.join(git_dir, _line(git_dir, "commondir")))
        return Checkout(Repo(key, path) if key == git_dir else known_as(key), path, git_dir)
    if all(os.path.exists(os.path.join(path, name)) for name in ("HEAD", "objects", "refs")):
        repo = known_as(path)
        return Checkout(repo, repo.root, path)
    return None


def known_as(key: str) -> Repo:
    if os.path.basename(key) == ".git":
        return Repo(key, os.path.dirname(key))
    submodule = re.search(r"^\s*worktree = (.+)$", _line(key, "config"), re.MULTILINE)
    root = submodule[1].strip('"') if submodule else _line(key, ROOT_NOTE)
    return Repo(key, os.path.realpath(os.path.join(key, root)))


def checkouts(repo: Repo) -> list[Checkout]:
    """The main checkout and every linked worktree that is where git believes it to be."""
    linked = os.path.join(repo.key, "worktrees")
    names = sorted(os.listdir(linked)) if os.path.isdir(linked) else []
    paths = [repo.root] if repo.root != repo.key else []
    for name in names:
        dot_git = os.path.join(linked, name, _line(linked, f"{name}/gitdir"))
        paths.append(os.path.realpath(os.path.dirname(dot_git)))
    return [found for path in paths if (found := at(path)) and found.repo.key == repo.key]


def _line(directory: str, name: str) -> str:
    return os.fsdecode(files.read(os.path.join(directory, name)) or b"").rstrip("\r\n")
