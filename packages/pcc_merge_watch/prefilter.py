"""Ruling out, in a few calls of git, the many branches that the target cannot hold.

It may let through a branch that is not merged, and must never hold back one that is.
"""

from collections.abc import Collection
from typing import NamedTuple

from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo
from pcc_common.work import rewrites


class _Branch(NamedTuple):
    fork: str
    commits: list[str]


def possibly_merged(repo: Repo, tips: Collection[str], target: str, after: str | None) -> set[str]:
    """Return those of TIPS that TARGET may hold, given that AFTER held none of them."""
    outside = _graph(repo, tips, target)
    worth = {tip for tip in tips if tip not in outside}
    if after and worth:
        worth &= _graph(repo, worth, after).keys()
    ahead = {
        tip: branch
        for tip in tips
        if tip in outside and (branch := _branch(repo, tip, target, outside))
    }
    if not ahead:
        return worth
    forks = {branch.fork for branch in ahead.values()}
    if not (oldest := git.ask(repo.key, "merge-base", "--octopus", *forks)):
        return worth | ahead.keys()
    history = rewrites.steps(repo, rewrites.line(repo, oldest, target))
    past = {step.commit: index + 1 for index, step in enumerate(history)}
    new = set(rewrites.line(repo, after, target)) if after else past.keys()
    touched = {step.commit: step.changes for step in rewrites.steps(repo, outside)}
    wholes = rewrites.steps(repo, (f"{tip} {branch.fork}" for tip, branch in ahead.items()))
    for whole in wholes:
        fork, commits = ahead[whole.commit]
        paths = (path for commit in commits for path in touched[commit])
        possible = rewrites.candidates(history[past.get(fork, 0) :], whole.changes, paths)
        if not whole.changes or any(step.commit in new for step in possible):
            worth.add(whole.commit)
    return worth


def _graph(repo: Repo, tips: Collection[str], target: str) -> dict[str, list[str]]:
    """The commits of TIPS that TARGET lacks, each with its parents."""
    asked = "".join(f"{line}\n" for line in (*tips, f"^{target}")).encode()
    listing = git.text(
        repo.key, "rev-list", "--parents", "--ignore-missing", "--stdin", stdin=asked
    )
    return {commit: parents for commit, *parents in map(str.split, listing.splitlines())}


def _branch(repo: Repo, tip: str, target: str, outside: dict[str, list[str]]) -> _Branch | None:
    reached, waiting = {tip}, [tip]
    while waiting:
        parents = set(outside.get(waiting.pop(), ())) - reached
        reached |= parents
        waiting += parents
    edge = reached - outside.keys()
    fork = min(edge) if len(edge) == 1 else git.ask(repo.key, "merge-base", tip, target)
    return _Branch(fork, list(reached & outside.keys())) if fork else None
