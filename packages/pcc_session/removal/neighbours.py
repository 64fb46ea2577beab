"""What a removal must know of the repository's other checkouts.

It asks anew for each workspace, and there may be hundreds: `repos.checkouts` would be too slow.
"""

import os
from functools import cache

from pcc_common.system import files
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout, Repo
from pcc_session.checkout import worktrees


def folders(repo: Repo) -> dict[str, str]:
    """Return where git believes each checkout to be, by git directory."""
    found, real = {repo.key: repo.root}, cache(os.path.realpath)
    for entry in worktrees.entries(repo.key):
        folder = os.fsdecode(files.read(f"{entry}/gitdir") or b"").rpartition("/")[0]
        above, _, name = folder.rpartition("/")
        # Most lie side by side, so the way there is resolved once.
        is_plain = folder.startswith("/") and name.strip(".") and not os.path.islink(folder)
        found[entry] = (
            os.path.join(real(f"{above}/"), name) if is_plain else worktrees.folder_of(entry)
        )
    return found


def have_checked_out(repo: Repo, branch: str) -> bool:
    git_dirs = [repo.key, *worktrees.entries(repo.key)]
    if all(Checkout(repo, git_dir, git_dir).branch != branch for git_dir in git_dirs):
        return False
    return any(checkout.branch == branch for checkout in repos.checkouts(repo))
