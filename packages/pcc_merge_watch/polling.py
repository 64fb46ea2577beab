"""One pass over a repository, and one over many."""

import math
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from pcc_common import errors, notify, waking
from pcc_common.caller import Caller
from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.settings.shared import RETENTION
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.state.store import Store
from pcc_common.system import locks, log
from pcc_common.vcs import repos
from pcc_common.work.branches import Refs
from pcc_merge_watch import (
    detection,
    feedback,
    fetching,
    merges,
    pull_requests,
    tables,
    target_moved,
    undone,
    watches,
)
from pcc_merge_watch.detection import Finding
from pcc_merge_watch.settings import OFFLINE, TIMEOUT
from pcc_merge_watch.watches import Watch

_PATIENCE = 600


class Found(NamedTuple):
    watch: Watch
    finding: Finding
    by_forge: bool


def poll_all(
    caller: Caller, *, everywhere: bool, offline: bool, quiet: bool = False
) -> Iterator[Record | PccError]:
    """Poll each repository, and yield the new merges.

    One that fails gives its error, and the others go on.
    """
    db = tables.store(caller)
    for key in tables.scope(caller, everywhere):
        root = repos.known_as(key).root
        try:
            if not (checkout := repos.at(root) or repos.at(key)) or checkout.repo.key != key:
                yield from _vanished(caller, key, root)
                continue
            there = Caller(checkout.path)
            there.db = db
            with locks.hold("merge-watch", key, timeout=_PATIENCE):
                _poll(there, offline)
                for merge in [] if quiet else merges.select(db, "repo = ? AND NOT printed", key):
                    yield merge
                    # Only now: if the reader has gone, the next poll prints it.
                    db.update("merges", merge["id"], {"printed": True})
        except Exception as error:
            if log.debugging():
                import traceback

                traceback.print_exception(error)
            known = errors.explain(error)
            failure = PccError(f"cannot poll {root}: {known}", code=known.code)
            if everywhere:
                log.fault("pcc-merge-watch poll", failure)
            yield failure


def _vanished(caller: Caller, key: str, root: str) -> Iterator[PccError]:
    """Report, once, a repository that is gone.

    Nothing is forgotten: a disk may be mounted again.
    """
    tables.prune(caller.db, key, time.time() - Config(None).get(RETENTION))
    text = f"{root} is no longer a git repository. It is passed over until it is back."
    once = f"repository_missing:{key}"
    if os.path.isdir(key) or events.post(
        caller.db, key, event_kinds.REPOSITORY_MISSING, text, once=once
    ):
        yield PccError(text, code="no_repository")


def _poll(caller: Caller, offline: bool) -> None:
    db, repo = caller.db, caller.repo
    undone.retract(db, repo.key)
    listeners = target_moved.audience(caller)
    stored = watches.stored(db, repo.key)
    # Before the refs are read: a workspace that has landed must not be judged by older ones.
    watched = watches.due(db, repo.key)
    if watched or listeners:
        refs, online = current_refs(caller, watched, offline, [target for _, target in listeners])
        _follow_renames(db, refs, stored, watched)
        known = [(watch, pull_requests.stored(watch)) for watch in watched]
        found = examine(caller, refs, watched, online, in_full=True)
        unchanged = {watch.row() for watch in stored}
        with db.transaction():
            for each in found:
                _record(db, refs, each)
            for watch in watched:
                if watch.row() not in unchanged:
                    watches.save(db, watch)
                if watch.merged and watch.gone_at and not refs.tips(watch.branch):
                    _end_subscriptions(db, watch)
            headlines = [
                (headline, watch.workspace)
                for watch, before in known
                if watch.workspace and (pull := pull_requests.stored(watch))
                for headline in feedback.tell(db, watch.workspace, pull, before)
            ]
        for headline, workspace in headlines:
            notify.person(caller.config, headline, workspace.name, workspace.path)
            waking.wake(db, workspace.id, waking.TOOL)
        target_moved.tell(db, refs, listeners)
    tables.prune(db, repo.key, time.time() - caller.config.get(RETENTION))


def current_refs(
    caller: Caller, watched: list[Watch], offline: bool, more_targets: list[str]
) -> tuple[Refs, bool]:
    """Fetch, then return the refs and whether the network is to be used for anything else."""
    refs = Refs(caller.repo)
    if not refs.remotes or offline or caller.config.get(OFFLINE):
        return refs, False
    targets = [*more_targets, *(watch.target for watch in watched)]
    subscribed = (watch.branch for watch in watched if not watch.workspace)
    fetching.refresh(refs, targets, subscribed, caller.config.get(TIMEOUT))
    return Refs(caller.repo), True


def examine(
    caller: Caller, refs: Refs, watched: list[Watch], online: bool, *, in_full: bool = False
) -> list[Found]:
    """Ask git, and then the forge about the rest. It changes the watches, and stores nothing."""
    by_git = list(detection.look(refs, watched))
    if not online:
        return [Found(watch, finding, False) for watch, finding in by_git]
    timeout = caller.config.get(TIMEOUT)
    news = [watch for watch, each in by_git if not pull_requests.explains(watch, each)]
    pull_requests.refresh(refs, watched, news, timeout, in_full=in_full)
    found = [Found(watch, pull_requests.credited(each, watch), False) for watch, each in by_git]
    for watch in watched:
        if not watch.merged and (finding := pull_requests.finding(refs, watch, timeout)):
            watch.merged = True
            found.append(Found(watch, finding, True))
    return found


def _record(db: Store, refs: Refs, found: Found) -> None:
    watch, finding, by_forge = found
    # If an ended workspace's name is in use again, later subscribers mean the new branch.
    reused = watch.has_ended and f"refs/heads/{watch.branch}" in refs.commits
    merges.record(db, watch, finding, subscribed_before=(reused and watch.gone_at) or math.inf)
    if by_forge and watch.workspace:
        workspaces.record_landing(db, watch.workspace, finding.source_commit, finding.target_commit)


def _end_subscriptions(db: Store, watch: Watch) -> None:
    ending = "DELETE FROM merge_subscriptions WHERE (repo, branch, target) = (?, ?, ?)"
    db.execute(ending, [watch.repo, watch.branch, watch.target])


def _follow_renames(db: Store, refs: Refs, stored: list[Watch], watched: list[Watch]) -> None:
    """Move a workspace's subscribers and history to its branch's new name."""
    names = {w.workspace.id: w.branch for w in stored if w.workspace}
    for watch in watched:
        if not watch.workspace or (old := names.get(watch.workspace.id)) in (None, watch.branch):
            continue
        # An agent that starts a branch of its own leaves ours behind with nothing on it.
        if refs.commits.get(f"refs/heads/{old}") in (None, watch.workspace.base):
            for table in ("merge_subscriptions", "merges"):
                change = f"UPDATE OR IGNORE {table} SET branch = ? WHERE repo = ? AND branch = ?"
                db.execute(change, [watch.branch, watch.repo, old])
