"""The commits that carry a repair."""

import os

from pcc_common.vcs import git
from pcc_task.repairing.combination import Combination

_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


def repaired_tip(directory: str, given: Combination, tree: str, *, squash: bool) -> str:
    """Make the new tip of a branch whose repaired files are TREE. No commit of it has markers.

    Without conflicts, the repair is a commit after the workspace's own. With them, a lone commit
    is made again on the target, and several are kept as they are under a merge.
    SQUASH makes one commit in any case, so that a fault is in none that lands.
    """
    own = git.text(directory, "rev-list", "--no-merges", f"{given.fork}..{given.tip}").split()
    own = own or [given.tip]
    if squash or (not given.replayed and len(own) == 1):
        listing = ("log", "--no-show-signature", "--no-walk=unsorted", "--format=%B")
        messages = git.text(directory, *listing, *reversed(own))
        return _commit(directory, tree, [given.onto], messages.strip(), like=own[-1], dated=True)
    if not given.replayed:
        message = f"Merge with {given.target}, and settle the conflicts"
        return _commit(directory, tree, [given.onto, given.tip], message, like=own[0])
    message = f"Repair the work so that it can land on {given.target}"
    return _commit(directory, tree, [given.commit], message, like=own[0])


def _commit(
    directory: str, tree: str, parents: list[str], message: str, *, like: str, dated: bool = False
) -> str:
    """Commit with the author of the commit LIKE, and if DATED with its date too."""
    shown = ("log", "-1", "--no-show-signature", "--date=raw", "--format=%an%x00%ae%x00%ad", like)
    name, email, date = git.text(directory, *shown).split("\0")
    env = dict(zip(_AUTHOR[: 3 if dated else 2], (name or "unknown", email, date), strict=False))
    if git.ask(directory, "var", "GIT_COMMITTER_IDENT") is None:  # As under cron.
        env |= {"GIT_COMMITTER_NAME": name or "unknown", "GIT_COMMITTER_EMAIL": email}
    # commit-tree does not read this setting.
    signs = git.ask(directory, "config", "--type=bool", "commit.gpgSign") == "true"
    options = [*["-S"] * signs, *(word for parent in parents for word in ("-p", parent))]
    stdin = os.fsencode(message + "\n")
    return git.text(directory, "commit-tree", *options, tree, stdin=stdin, env=env)
