"""What the forge knows of watched branches: their pull requests, and merges that git cannot see."""

import time
from contextlib import suppress

from pcc_common.errors import PccError
from pcc_common.system import clock, log
from pcc_common.vcs import forge, git
from pcc_common.vcs.forge import Pull
from pcc_common.work import merged
from pcc_common.work.branches import Refs
from pcc_merge_watch import detection, feedback, fetching
from pcc_merge_watch.detection import Finding
from pcc_merge_watch.watches import Watch

_AT_ONCE = 4
_RELEASED_FIELDS = Pull._fields.index("needs_rebase")
"""An older pcc reads these from the `pull` column, and would fail on more."""


def stored(watch: Watch) -> Pull | None:
    return Pull(*watch.pull, *watch.pull_status) if watch.pull else None


def _store(watch: Watch, pull: Pull, asked_at: float) -> None:
    fields = list(pull._replace(body=""))
    watch.pull, watch.pull_status = fields[:_RELEASED_FIELDS], fields[_RELEASED_FIELDS:]
    watch.pull_at = asked_at


def refresh(
    refs: Refs, watched: list[Watch], just_merged: list[Watch], timeout: float, *, in_full: bool
) -> None:
    """Give each watch its pull request as it is now. Without a gh that is set up, do nothing.

    IN_FULL, a workspace's also gets the logs of its failed checks, and its review comments.
    """
    unsettled = [watch for watch in watched if _may_change(watch) or watch in just_merged]
    for remote in {refs.remote_of(watch.target) for watch in unsettled} if refs.remotes else ():
        group = [watch for watch in unsettled if refs.remote_of(watch.target) == remote]
        try:
            _refresh_from(refs, remote, group, timeout, in_full)
        except forge.NotSetUp:
            continue
        except PccError as error:
            log.say(f"{refs.repo.root}: going by git alone. {error}")


def _may_change(watch: Watch) -> bool:
    pull = stored(watch)
    if pull and pull.is_open:
        return True
    is_empty = watch.workspace is not None and watch.tip == watch.workspace.base
    return not (watch.merged or is_empty or watch.has_ended)


def _refresh_from(
    refs: Refs, remote: str | None, watched: list[Watch], timeout: float, in_full: bool
) -> None:
    """Ask for a page of the newest pull requests, then about single ones where need be."""
    from concurrent.futures import ThreadPoolExecutor

    repo, asked_at = refs.repo, time.time()
    page = forge.pulls(repo, remote=remote, timeout=timeout)

    def update(watch: Watch) -> None:
        pushed = _pushed(refs, watch)
        found = [pull for pull in page if _belongs(pull, watch, pushed)]
        if not found and len(page) >= forge.PAGE and (pushed or watch.pull):
            older = forge.pulls(repo, watch.branch, remote=remote, timeout=timeout)
            found = [pull for pull in older if _belongs(pull, watch, pushed)]
        if pull := max(found, key=lambda pull: (pull.is_open, pull.number), default=None):
            pull = forge.with_status(repo, pull, timeout=timeout)
            if in_full and watch.workspace and not watch.has_ended:
                pull = feedback.added(repo, pull, stored(watch), timeout)
            _store(watch, pull, asked_at)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        jobs = [(watch, pool.submit(update, watch)) for watch in watched]
    for watch, job in jobs:
        try:
            job.result()
        except PccError as error:
            log.say(f"{repo.root}: cannot read the pull request of {watch.branch}. {error}")


def _pushed(refs: Refs, watch: Watch) -> set[str]:
    """Return the commits of the branch's remote-tracking branches."""
    tracking = (f"refs/remotes/{remote}/{watch.branch}" for remote in refs.remotes)
    return {refs.commits[ref] for ref in tracking if ref in refs.commits}


def _belongs(pull: Pull, watch: Watch, pushed: set[str]) -> bool:
    """Whether PULL is the watched branch's.

    Names are used again, and strangers' forks have them too.
    """
    known = stored(watch)
    if (pull.branch, pull.target) != (watch.branch, watch.target):
        return False
    if pull.head == watch.tip or (known and known.number == pull.number):
        return True
    current = pull.is_open or (pull.merged_at or pull.created_at) >= clock.stamp(watch.since)
    return current and (not pull.from_fork or pull.head in pushed)


def finding(refs: Refs, watch: Watch, timeout: float) -> Finding | None:
    """Return the merge of the watch's pull request, if that held the tip and has been fetched."""
    repo, pull = refs.repo, stored(watch)
    if not pull or pull.state != "merged" or not (commit := pull.merge_commit):
        return None
    targets = refs.tips(watch.target).items()
    ref = next((ref for ref, tip in targets if git.is_ancestor(repo.key, commit, tip)), None)
    # Of a deleted branch whose work no poll saw, the forge has the best word.
    tip = watch.tip if watch.own or refs.tips(watch.branch) else pull.head
    if not ref or not tip or (tip != pull.head and not _was_built_on(refs, pull, tip, timeout)):
        return None
    found = detection.describe(repo, tip, merged.described(repo, pull.head, commit), ref)
    return credited(found, watch)


def _was_built_on(refs: Refs, pull: Pull, tip: str, timeout: float) -> bool:
    """Whether the pull request gained commits on the forge, on top of our tip."""
    repo = refs.repo
    if git.is_ancestor(repo.key, tip, str(pull.merge_commit)):
        return False
    if not git.commit(repo.key, pull.head) and (remote := refs.remote_of(pull.target)):
        with suppress(git.GitError):
            fetching.fetch(repo, remote, [f"refs/pull/{pull.number}/head"], timeout)
    return git.is_ancestor(repo.key, tip, pull.head)


def explains(watch: Watch, found: Finding) -> bool:
    pull = stored(watch)
    return pull is not None and pull.merge_commit == found.target_commit


def credited(found: Finding, watch: Watch) -> Finding:
    """Add who merged the pull request, which a commit does not say."""
    pull = stored(watch)
    if pull and explains(watch, found) and pull.merged_by and pull.merged_at:
        return found._replace(merged_by=pull.merged_by, merged_at=pull.merged_at)
    return found
