"""Names. One serves a session, its workspace, its folder and its branch."""

import itertools
import os
import re
from collections.abc import Callable, Iterator

from pcc_common.errors import UsageError
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.system import files
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo

_QUALITIES = (
    "amber bold brave brisk calm clear cool deft eager fair fleet fond glad grand green hardy "
    "keen kind light lucky merry mild neat noble plain proud quick quiet ready sunny warm wise"
)
_ANIMALS = (
    "bison crane crow deer dove eagle elk finch fox gecko hare hawk heron ibis koala lark "
    "lemur lynx mole moose newt orca otter owl panda quail raven robin seal swan wolf wren"
)
_RESERVED = ("all", "HEAD")


def is_valid(name: str) -> bool:
    try:
        check(name)
    except UsageError:
        return False
    return True


def check(name: str) -> None:
    if name in _RESERVED or workspaces.is_scratch(name):
        raise UsageError(f"{name!r} is reserved. Choose another name.", code="bad_name")
    if not re.fullmatch(r"\w[\w.-]{0,59}", name) or ".." in name or name.endswith((".", ".lock")):
        raise UsageError(
            f"{name!r} cannot be a name. Use up to 60 letters, digits, '-', '_' and '.', "
            "as in backend-auth.",
            code="bad_name",
        )


def in_use(db: Store, repo: Repo, name: str) -> str | None:
    """Why a session cannot have this name, if it cannot."""
    mine = "WHERE repo = ? AND name = ? AND (ended_at IS NULL"
    if db.execute(f"SELECT 1 FROM sessions {mine})", [repo.key, name]).fetchone():
        return f"a session named {name} is running. Choose another name."
    if db.execute(
        f"SELECT 1 FROM workspaces {mine} OR step = 'restoring')", [repo.key, name]
    ).fetchone():
        return f"the workspace {name} exists. Choose another name, or `pcc session resume {name}`."
    return None


def branch_in_use(repo: Repo, name: str) -> str | None:
    # The pattern also matches NAME/…, beside which git cannot make NAME.
    listing = ["for-each-ref", "--format=%(refname:lstrip=2)", f"refs/heads/{name}"]
    # Where the file system ignores case, the file of a new `Auth` would hide a packed `auth`.
    if b"ignorecase = true" in (files.read(f"{repo.key}/config") or b"").lower():
        listing.insert(1, "--ignore-case")
    found = git.text(repo.key, *listing)
    return found and f"a branch named {found.split()[0]} exists. Choose another name."


def unfit_for_branch(repo: Repo, name: str, target: str) -> str | None:
    """Return why NAME cannot be the branch of a workspace that lands on TARGET, if it cannot."""
    if name == target:
        return f"{name} is the branch that it will land on. Choose another name, or another target."
    return branch_in_use(repo, name)


def choose(
    wanted: str | None, objection: Callable[[str], str | None], like: str | None = None
) -> str:
    """WANTED if nothing speaks against it. Without it, a free name: from LIKE, or made up."""
    if wanted is None:
        return next(name for name in _candidates(like) if not objection(name))
    if not workspaces.is_scratch(wanted):  # Each verb refuses those, but for `create --scratch`.
        check(wanted)
    if reason := objection(wanted):
        raise UsageError(reason, code="name_taken")
    return wanted


def _candidates(like: str | None) -> Iterator[str]:
    words = "-".join(re.findall(r"[^\W_]+", (like or "").lower())[:5])[:40].strip("-")
    for attempt in itertools.count(1):
        if words and words not in _RESERVED and not workspaces.is_scratch(words):
            yield words if attempt == 1 else f"{words}-{attempt}"
        else:
            first, second = (byte % 32 for byte in os.urandom(2))
            pair = f"{_QUALITIES.split()[first]}-{_ANIMALS.split()[second]}"
            yield pair if attempt < 20 else f"{pair}-{attempt}"
