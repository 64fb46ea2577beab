"""Which commit is a watched branch's tip, also after the branch has been deleted."""

import time
from collections.abc import Iterator
from itertools import pairwise

from pcc_common.vcs import git, reflogs, repos
from pcc_common.vcs.repos import Repo
from pcc_common.work.branches import Refs
from pcc_merge_watch.watches import Watch

_HISTORY = 1000
"""How many of the target's merge commits are read for a deleted branch's name."""


def observe(refs: Refs, watch: Watch) -> bool:
    """Bring the watch's tip up to date. Returns whether anything about it had changed."""
    repo, workspace = refs.repo, watch.workspace
    local = f"refs/heads/{watch.branch}"
    present = refs.tips(watch.branch)
    facts = [watch.target, *(f"{ref}={commit}" for ref, commit in present.items())]
    if workspace:
        noted = (workspace.base, workspace.tip, workspace.landed_tip, workspace.landed_commit)
        facts += map(str, (*noted, workspace.ended_at))
    if (seen := " ".join(facts)) == watch.seen:
        return False
    remote = next((commit for ref, commit in present.items() if ref != local), None)
    own = False
    if workspace and watch.has_ended:
        tip, own = workspace.tip, workspace.reason == "merged"
    elif tip := present.get(local):
        if not workspace and remote and remote != tip and git.is_ancestor(repo.key, tip, remote):
            # Somebody else's branch, of which ours is an older copy.
            tip = remote
    elif remote and f"{local}=" not in (watch.seen or ""):
        tip = remote
    else:
        tip, own = _last_known(refs, watch, remote)
    if tip and not own:
        own = (tip == watch.tip and watch.own) or (bool(present) and _is_own(refs, watch, tip))
    watch.seen, watch.tip, watch.own, watch.checked, watch.merged = seen, tip, own, {}, False
    if workspace:
        watch.gone_at = workspace.ended_at
    else:
        watch.gone_at = None if present else time.time()
    return True


def _is_own(refs: Refs, watch: Watch, tip: str) -> bool:
    if watch.workspace and tip == watch.workspace.base:
        return False
    if any(entry.is_work and entry.commit == tip for entry in reflogs.of(refs.repo, watch.branch)):
        return True
    listing = ("for-each-ref", "--format=%(refname)", "--contains", tip)
    holders = git.ask(refs.repo.key, *listing, "refs/heads", "refs/remotes") or ""
    return bool(holders) and set(holders.split("\n")) <= refs.tips(watch.branch).keys()


def _last_known(refs: Refs, watch: Watch, remote: str | None) -> tuple[str | None, bool]:
    """The latest trace of a deleted branch, and whether that is known to be its own work."""
    repo = refs.repo
    traces = {commit: False for commit in (watch.tip, remote) if commit}
    for commit, own in (*_left_at(repo, watch), *_merged_at(refs, watch)):
        traces[commit] = own or traces.get(commit, False)
    if not traces:
        return None, False
    listing = ("rev-list", "--ignore-missing", "--date-order", "-1")
    latest = git.text(repo.key, *listing, *reversed(traces))
    return (latest, traces[latest]) if latest else (None, False)


def _left_at(repo: Repo, watch: Watch) -> Iterator[tuple[str, bool]]:
    """Yield where the branch was when each checkout last switched away from it."""
    for checkout in repos.checkouts(repo):
        entries = reflogs.read(checkout.path, "HEAD")
        for leaving, last in pairwise(entries):
            if leaving.at < int(watch.since):
                break
            if leaving.what.startswith(f"checkout: moving from {watch.branch} to "):
                yield last.commit, last.is_work
                break


def _merged_at(refs: Refs, watch: Watch) -> Iterator[tuple[str, bool]]:
    """Yield the commits that the latest merges that name the branch took in."""
    since = int(watch.since)
    for entry in reflogs.fast_forwards_to(refs.repo, watch.branch)[:1]:
        if entry.at >= since:
            yield entry.commit, True
    listing = ("rev-list", "--merges", f"-{_HISTORY}", "--no-commit-header", "--format=%ct %P/%s")
    for target in refs.tips(watch.target).values():
        for row in git.text(refs.repo.key, *listing, target).split("\n"):
            facts, _, subject = row.partition("/")
            if reflogs.merged_names(subject) == [watch.branch]:
                at, _, second_parent, *_ = facts.split()
                if int(at) >= since:
                    yield second_parent, True
                break
