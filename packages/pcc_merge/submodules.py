"""Bringing a checkout's submodules to the commits that its branch has just been given."""

import os
from collections.abc import Iterable

from pcc_common.system import log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_merge import working_files

_TIMEOUT = 300


def follow(checkout: Checkout, old: str, new: str, sources: Iterable[str] = ()) -> None:
    """Update each submodule that is checked out at OLD's commit, and has another in NEW.

    One that is left behind would look like uncommitted work that takes the update back. SOURCES
    are other checkouts, whose own clones of a submodule may be the only ones with its commit.
    """
    top = checkout.path
    if not os.path.exists(f"{top}/.gitmodules"):
        return
    sources, after = list(sources), working_files.replaced(top, new, old)
    for path, entry in working_files.replaced(top, old, new).items():
        if not (entry.is_submodule and after[path].is_submodule and _is_cloned(top, path)):
            continue
        inside, wanted = f"{top}/{path}", after[path].id
        if git.commit(inside, "HEAD") != entry.id:
            continue
        for source in sources:
            if _is_cloned(source, path) and not git.commit(inside, wanted):
                git.run(inside, "fetch", "-q", "--no-tags", f"{source}/{path}", wanted, check=False)
        update = ("--literal-pathspecs", "submodule", "-q", "update", "--checkout", "--recursive")
        try:
            working_files.save_hidden_in_submodule(checkout, path)
            git.run(top, *update, "--", path, timeout=_TIMEOUT)
        except git.GitError as error:
            log.say(f"{error} Run `git submodule update` in {top}.")


def _is_cloned(top: str, path: str) -> bool:
    return os.path.exists(f"{top}/{path}/.git")
