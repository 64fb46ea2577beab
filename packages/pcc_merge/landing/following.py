"""Acting on what the poll has learnt: reclaim what was merged, and rebase what conflicts."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.settings.shared import VIA_PR
from pcc_common.state import event_kinds, events
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.work import snapshots
from pcc_merge.landing import attempts, finalize, pull_news, pull_request
from pcc_merge.landing.command import Command
from pcc_merge.landing.outcomes import LANDED, Options, Outcome
from pcc_merge.landing.target import Target
from pcc_merge.pulls import pushes

Result = Record | PccError | int


def follow(caller: Caller, *, poll: bool) -> Iterator[Result]:
    """Make one pass over a repository's pull requests. One that fails does not stop the others."""
    try:
        with locks.hold("follow", caller.repo.key, timeout=0):
            if poll:
                pull_news.WATCH.records("poll", "--quiet", directory=caller.repo.root)
            found = pull_news.take_in(caller)
            for workspace, pull in sorted(found, key=lambda pair: pair[1]["state"] != "merged"):
                try:
                    yield from _act(caller, workspace, pull)
                except (PccError, OSError) as error:
                    known = errors.explain(error)
                    yield PccError(f"cannot follow {workspace.name}: {known}", code=known.code)
    except locks.Busy:
        if poll:
            log.say(f"another `follow` is at work in {caller.repo.root}.")


def _act(caller: Caller, workspace: Workspace, pull: Record) -> Iterator[Result]:
    if (hold := workspace.held) and hold.is_under_way:
        return
    if pull["state"] == "merged":
        yield from _reclaim(caller, workspace, pull)
    elif pull["state"] != "closed" and pull_news.needs_rebase(caller, pull):
        checkout, last = workspace.checkout, attempts.latest(caller, workspace)
        if not checkout or not pushes.has_tip_of(caller, workspace) or snapshots.changes(checkout):
            _tell_to_land(caller, workspace, pull)
        elif last and last.code == pull_news.NEEDS_REBASE:
            yield from _land_again(caller, workspace)


def _reclaim(caller: Caller, workspace: Workspace, pull: Record) -> Iterator[Record]:
    target, commit = Target(caller, pull["target"]), pull["merge_commit"]
    if not (
        push := pull_request.note_merge(target, workspace, pull["number"], pull["head"], commit)
    ):
        return
    reason, flags = f"#{pull['number']} was merged: {pull['url']}", json.loads(push.flags)
    outcome = Outcome(workspace.name, target.name, LANDED, reason, commit, via=VIA_PR)
    outcome = outcome._replace(tip=push.tip, candidate=push.head, url=pull["url"])
    outcome = outcome._replace(test=flags["test"], box=flags["box"])
    # Work that was added since is not merged, and keeps its workspace.
    is_done = push == pushes.of(caller, workspace)[-1] and pushes.has_tip_of(caller, workspace)
    reclaimed = is_done and bool(finalize.reclaim(caller, [workspace]))
    with caller.db.transaction():
        outcome = attempts.remember(caller, workspace, outcome._replace(reclaimed=reclaimed))
        pull_request.forget_merged(caller, workspace, push)
    yield outcome.record(caller.repo, dry_run=False)


def _land_again(caller: Caller, workspace: Workspace) -> Iterator[Result]:
    push = pushes.of(caller, workspace)[-1]
    options = Options(**json.loads(push.flags), at=(push.tip,), via=VIA_PR, following=True)
    with _search_path(push.search_path):
        yield from Command(caller, [workspace.id], options).results(zero=False)


@contextmanager
def _search_path(path: str) -> Iterator[None]:
    """Set PATH for a while. With cron's own, the tests would not find their programs."""
    before = os.environ.get("PATH", os.defpath)
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys(f"{path}:{before}".split(os.pathsep)))
    try:
        yield
    finally:
        os.environ["PATH"] = before


def _tell_to_land(caller: Caller, workspace: Workspace, pull: Record) -> None:
    """Newer work may be unfinished, so only its author sends it."""
    text = log.printable(
        f"#{pull['number']} needs a rebase onto {pull['target']}, and {workspace.name} has changed "
        f"since it was pushed. When it is ready, run `pcc land --via pr {workspace.name}`."
    )
    once = f"rebase_due:{workspace.id}:{pull['head']}"
    events.post(caller.db, workspace.repo, event_kinds.REBASE_DUE, text, to=workspace.id, once=once)
