"""Asking git whether watched branches have merged, and who merged them."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pcc_common.system import clock
from pcc_common.vcs import git, reflogs
from pcc_common.vcs.repos import Repo
from pcc_common.work import merged
from pcc_common.work.branches import Refs
from pcc_merge_watch import prefilter, tips
from pcc_merge_watch.watches import Watch


class Finding(NamedTuple):
    source_commit: str
    target_commit: str
    target_ref: str
    how: str
    merged_by: str
    merged_at: str


def look(refs: Refs, watched: list[Watch]) -> Iterator[tuple[Watch, Finding]]:
    """Bring each watch up to date, and give the merges that it has not shown before."""
    moved_on = []
    for watch in watched:
        before = replace(watch)
        if tips.observe(refs, watch) and (found := _beside_the_tip(refs, watch, before)):
            watch.merged = watch.tip == found.source_commit
            moved_on.append(watch)
            yield watch, found
    yield from _at_the_tips(refs, watched)
    for watch in moved_on:
        watch.merged = watch.merged or _is_spent(refs, watch)


def _at_the_tips(refs: Refs, watched: list[Watch]) -> Iterator[tuple[Watch, Finding]]:
    waiting: dict[tuple[str, str, str | None], list[Watch]] = defaultdict(list)
    for watch in watched:
        targets = refs.tips(watch.target)
        if watch.tip and not watch.merged:
            for ref, commit in targets.items():
                if watch.checked.get(ref) != commit:
                    waiting[ref, commit, watch.checked.get(ref)].append(watch)
            watch.checked = targets
    # The local target comes first.
    for (ref, commit, after), group in sorted(waiting.items(), key=lambda item: item[0][0]):
        worth = prefilter.possibly_merged(refs.repo, {w.tip for w in group if w.tip}, commit, after)
        for watch in group:
            if not watch.merged and watch.tip in worth and (found := _ask(refs, watch, ref, after)):
                watch.merged = True
                yield watch, found


def _ask(refs: Refs, watch: Watch, ref: str, after: str | None = None) -> Finding | None:
    assert watch.tip
    repo, workspace, target = refs.repo, watch.workspace, refs.commits[ref]
    merge = merged.recorded(repo, workspace, watch.tip, target) if workspace else None
    # With its branch gone, nothing tells a workspace's work from what it only followed.
    if not merge and (watch.own or not workspace or refs.tips(watch.branch)):
        base = workspace.base if workspace else None
        branch = None if watch.own else watch.branch
        merge = merged.find(repo, watch.tip, target, base=base, branch=branch, after=after)
    return describe(repo, watch.tip, merge, ref) if merge else None


def _beside_the_tip(refs: Refs, watch: Watch, before: Watch) -> Finding | None:
    """Find a merge that the branch has moved on from between two polls."""
    workspace = watch.workspace
    for ref, target in refs.tips(watch.target).items():
        if workspace and (landed := workspace.landed_tip):
            merge = merged.recorded(refs.repo, workspace, landed, target)
            if merge and f"{landed} {merge.commit}" not in (before.seen or ""):
                return describe(refs.repo, landed, merge, ref)
        if before.own and not before.merged and before.tip != watch.tip and _is_spent(refs, watch):
            # If it was rebased and then merged, the new tip speaks for it.
            speaks = watch.tip and _ask(refs, watch, ref)
            if not speaks and before.tip and (merge := merged.find(refs.repo, before.tip, target)):
                return describe(refs.repo, before.tip, merge, ref)
    return None


def _is_spent(refs: Refs, watch: Watch) -> bool:
    """Whether the branch has no commit that the target lacks."""
    targets = refs.tips(watch.target).values()
    return not watch.tip or any(git.is_ancestor(refs.repo.key, watch.tip, t) for t in targets)


def describe(repo: Repo, tip: str, merge: merged.Merge, ref: str) -> Finding:
    listing = ("rev-list", "-1", "--no-commit-header", "--format=%ct%x00%cn%x00%ce%x00%an")
    at, who, address, author = git.text(repo.key, *listing, merge.commit).split("\0")
    if address == "noreply@github.com":
        who = author
    if merge.how == "fast_forward" and ref.startswith("refs/heads/"):
        # It made no commit, so only the reflog knows who did it and when.
        for entry in reflogs.read(repo.key, ref):
            if entry.commit == merge.commit:
                at, who = str(entry.at), entry.who
    who = os.fsencode(who).decode(errors="replace")
    return Finding(tip, merge.commit, ref, merge.how, who, clock.stamp(int(at)))
