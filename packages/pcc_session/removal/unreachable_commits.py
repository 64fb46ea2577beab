"""Commits that only one worktree knows of, and that would go with its reflog."""

import itertools
from typing import NamedTuple

from pcc_common.system import files
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout

_BEING_APPLIED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD", "MERGE_AUTOSTASH")
_AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash")


class UnreachableCommits(NamedTuple):
    tips: list[str]
    are_work: bool
    """Some were left behind. The others were amended or rebased, so newer versions exist."""


def of(checkout: Checkout, branch: str) -> UnreachableCommits:
    moves = _reflog(checkout, "HEAD")
    left = _held_by_name(checkout) + [
        older
        for (_, move), (older, _) in itertools.pairwise(moves)
        if move.startswith(("checkout:", "reset:"))
    ]
    visited = [commit for commit, _ in moves + _reflog(checkout, f"refs/heads/{branch}")]
    parents = _on_no_branch(checkout, left + visited)
    below = {parent for its in parents.values() for parent in its}
    return UnreachableCommits(
        [c for c in parents if c not in below], not parents.keys().isdisjoint(left)
    )


def _reflog(checkout: Checkout, ref: str) -> list[tuple[str, str]]:
    """Return each commit with the move that led to it, the latest first."""
    listing = ("reflog", "show", "--no-show-signature", "--format=%H %gs", ref, "--")
    rows = (git.ask(checkout.path, *listing) or "").split("\n")
    return [row.partition(" ")[::2] for row in rows if row]


def _held_by_name(checkout: Checkout) -> list[str]:
    """Return the commits that the worktree's own refs, or an operation under way, hold."""
    own = ("for-each-ref", "--format=%(objectname)", "refs/worktree", "refs/rewritten")
    held = git.text(checkout.path, *own).split()
    if checkout.operation:
        held += filter(None, (git.commit(checkout.path, name) for name in _BEING_APPLIED))
        for stash in _AUTOSTASHES:
            held += (files.read(f"{checkout.git_dir}/{stash}") or b"").decode().split()
    return held


def _on_no_branch(checkout: Checkout, commits: list[str]) -> dict[str, list[str]]:
    """Return those of COMMITS and their ancestors that nothing else holds, with their parents."""
    listing = ("rev-list", "--parents", "--ignore-missing", "--stdin")
    others = ("--not", "HEAD", "--branches", "--remotes", "--tags", "--")
    wanted = "".join(f"{commit}\n" for commit in dict.fromkeys(commits)).encode()
    rows = git.text(checkout.path, *listing, *others, stdin=wanted).splitlines()
    return {commit: parents for commit, *parents in map(str.split, rows)}
