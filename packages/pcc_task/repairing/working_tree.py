"""Moving a workspace's checkout between its branch and the files that an agent repairs.

While the agent works, HEAD is detached. So the branch has the work as it was until the repair has
been judged, whatever is killed meanwhile. Each function here can be cut off and called again.
"""

import os
import time

from pcc_common.errors import Refused
from pcc_common.system import log
from pcc_common.vcs import caches, git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots
from pcc_task.results.quarantine import INERT

_LOCK_PATIENCE = 10


def require_room(checkout: Checkout, old: str, new: str) -> None:
    """Refuse if going from OLD to NEW would overwrite an ignored file, as git would."""
    changes = git.changed(checkout.path, old, new)
    added = (path for path, how in changes.items() if how == "A")
    leaving = {path.casefold() for path, how in changes.items() if how == "D"}
    there = [p for p in added if snapshots.is_file(checkout, p) and p.casefold() not in leaving]
    if there:
        raise Refused(
            f"its target now has {log.listed(there)}, which is an ignored file in the workspace. "
            "Move that away, then repair again."
        )


def work_in(checkout: Checkout) -> list[snapshots.Change]:
    """Return what is uncommitted, less submodules and the caches that running tests leaves."""
    return [
        change
        for change in snapshots.changes(checkout)
        if not change.repository and (change.tracked or not _is_cached(checkout, change.path))
    ]


def files_of(checkout: Checkout) -> str:
    """Return the tree of the files as they are."""
    return snapshots.tree(checkout, work_in(checkout))


def switch(checkout: Checkout, commit: str, branch: str | None) -> None:
    """Make the files, the index and HEAD those of COMMIT, and move BRANCH there if one is given.

    What was uncommitted is overwritten, so save it first.
    """
    _wait_for_index(checkout)
    if (operation := checkout.operation) in ("rebase", "merge", "cherry-pick", "revert"):
        _git(checkout, operation, "--quit")
    for command, listing in snapshots.staging(checkout, work_in(checkout)):
        _git(checkout, *command, stdin=listing)
    git.run(checkout.path, "update-index", "-q", "--refresh", check=False)
    now = git.text(checkout.path, "write-tree")
    _git(checkout, "read-tree", "-m", "-u", "--no-recurse-submodules", now, commit)
    if branch:
        _git(checkout, "update-ref", "-m", "pcc repair", f"refs/heads/{branch}", commit)
        _git(checkout, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    else:
        _git(checkout, "update-ref", "-m", "pcc repair", "--no-deref", "HEAD", commit)
    if os.path.exists(os.path.join(checkout.path, ".gitmodules")):
        _update_submodules(checkout)


def _update_submodules(checkout: Checkout) -> None:
    """One left at its old commit would count as uncommitted work, and block the landing."""
    if stale := [c.path for c in snapshots.changes(checkout) if c.repository and c.tracked]:
        update = ("--literal-pathspecs", "submodule", "-q", "update", "--checkout", "--recursive")
        git.run(checkout.path, *update, "--", *stale, check=False, timeout=300)


def _is_cached(checkout: Checkout, path: str) -> bool:
    parts = path.split("/")
    folders = (os.path.join(checkout.path, *parts[: n + 1]) for n in range(len(parts)))
    return any(map(caches.is_cache, folders))


def _git(checkout: Checkout, *args: str, stdin: bytes = b"") -> None:
    """Run git in its own session, where killing our process group cannot leave its lock behind."""
    git.finish(git.start(checkout.path, *INERT, *args, session=True), stdin=stdin)


def _wait_for_index(checkout: Checkout) -> None:
    """A git that a killed runner started may still be at work."""
    deadline = time.monotonic() + _LOCK_PATIENCE
    while os.path.exists(f"{checkout.git_dir}/index.lock") and time.monotonic() < deadline:
        time.sleep(0.02)
