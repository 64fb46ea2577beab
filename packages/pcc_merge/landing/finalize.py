"""What follows the target's move: the record of it, the notices, and reclaiming the workspaces."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby

from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.tools import Reply, Sibling
from pcc_common.vcs import git
from pcc_merge import occupants, working_files
from pcc_merge.landing import attempts, ledger
from pcc_merge.landing.ledger import Landing
from pcc_merge.landing.outcomes import LANDED, Outcome
from pcc_merge.landing.target import Target
from pcc_merge.radar import last_run

_SESSION = Sibling("session", used_by=__name__)
_MOST_CLEANERS, _FEWEST_EACH = 4, 4


def finish(
    target: Target, landings: Sequence[Landing], outcomes: Sequence[Outcome]
) -> list[Outcome]:
    """Conclude the LANDINGS of one move, and return their OUTCOMES as they were stored.

    Each step may be taken twice.
    """
    caller, old, new = target.caller, landings[0].previous, landings[-1].result
    found = {row.id: w for row in landings if (w := workspaces.by_id(caller.db, row.workspace))}
    with caller.db.transaction():
        for landing in landings:
            if workspace := found.get(landing.id):
                note(caller, workspace, landing.tip, landing.result)
                announce(caller, workspace, landing.target, landing.result, once=landing.id)
    if (tip := target.tip) and (tip == new or git.is_ancestor(caller.repo.key, new, tip)):
        target.update_submodules(old, new, [workspace.path for workspace in found.values()])
        what = f"{log.listed(w.name for w in found.values())} landed on {target.name}"
        target.tell_occupants(what, old, new, landings[-1].id)
    reclaimed, stored = reclaim(caller, list(found.values())), []
    with caller.db.transaction():
        for landing, outcome in zip(landings, outcomes, strict=True):
            done = outcome._replace(commit=landing.result, previous=landing.previous)
            if workspace := found.get(landing.id):
                is_gone = workspace.id in reclaimed and workspace.borrowed != workspaces.WORKTREE
                done = done._replace(name=workspace.name, reclaimed=is_gone)
                done = attempts.remember(caller, workspace, done)
            ledger.mark(caller, landing, ledger.LANDED)
            stored.append(done)
    return stored


def note(caller: Caller, workspace: Workspace, tip: str, commit: str) -> None:
    workspaces.record_landing(caller.db, workspace, tip, commit)
    last_run.forget_landed(caller, workspace.id)


def reclaim(caller: Caller, landed: Sequence[Workspace]) -> set[str]:
    """Remove those of LANDED in which no session is live. Return the ids of all that are gone."""
    root = caller.repo.root
    free = [w for w in landed if w.is_open and not _is_occupied(caller, w)]

    def clean(share: list[Workspace]) -> Reply:
        ids = "".join(f"{workspace.id}\n" for workspace in share).encode()
        return _SESSION.ask("cleanup", "-", directory=root, stdin=ids)

    # Deleting files is most of what a batch costs, and it needs no lock.
    count = max(1, min(_MOST_CLEANERS, os.cpu_count() or 1, len(free) // _FEWEST_EACH))
    shares = [free[start::count] for start in range(count) if free]
    with ThreadPoolExecutor(count) as pool:
        replies = list(pool.map(clean, shares))
    gone = {
        w.id for w in landed if not ((now := workspaces.by_id(caller.db, w.id)) and now.is_open)
    }
    for share, reply in zip(shares, replies, strict=True):
        for line in reply.notes:
            log.line(line)
        if reply.error:
            kept = log.listed(w.name for w in share if w.id not in gone) or share[-1].name
            log.say(f"landed, but did not reclaim, {kept}: {reply.error}")
    return gone


def recover(caller: Caller) -> None:
    """Conclude the landings that were cut off. The caller holds the landing lock."""
    key = caller.repo.key
    for _, rows in groupby(ledger.select(caller, ledger.LANDING), lambda row: row.batch or row.id):
        landings = list(rows)
        target = Target(caller, landings[0].target)
        old, new, why = landings[0].previous, landings[-1].result, "pcc land: finish"
        if target.tip == old and _files_have_moved(target, old, new):
            working_files.whole(key, "update-ref", "-m", why, target.ref, new, old)
        holders = [name for name, tip in target.tips.items() if git.is_ancestor(key, new, tip)]
        if not holders:
            ledger.drop(caller, *landings)
            continue
        log.say(f"finishing a landing on {target.name} that was cut off.")
        if target.name not in holders:  # It was pushed.
            with suppress(Refused):
                target.advance(old, new, why)
        outcome = Outcome("", target.name, LANDED, pushed=holders != [target.name])
        finish(target, landings, [outcome._replace(tip=row.tip) for row in landings])


def _files_have_moved(target: Target, old: str, new: str) -> bool:
    """Return whether git's fast-forward wrote the index, and died before it moved the branch."""
    if not (checkout := target.checkout):
        return False
    paths = git.changed(checkout.path, old, new)
    behind = git.fields(checkout.path, "diff-index", "--cached", "-z", "--name-only", new)
    return bool(paths) and paths.keys().isdisjoint(behind)


def _is_occupied(caller: Caller, workspace: Workspace) -> bool:
    checkout = workspace.checkout
    return checkout is not None and bool(occupants.of(caller, checkout))


def announce(caller: Caller, workspace: Workspace, target: str, commit: str, *, once: str) -> None:
    is_live = _is_occupied(caller, workspace)
    advice = " You can go on here; `pcc-merge rebase` brings you up to date." if is_live else ""
    data: event_kinds.Landed = {"name": workspace.name, "target": target, "commit": commit}
    events.post(
        caller.db,
        caller.repo.key,
        event_kinds.LANDED,
        f"{workspace.name} landed on {target} as {commit[:10]}.{advice}",
        to=workspace.id if is_live else None,
        data=data,
        once=once,
    )
