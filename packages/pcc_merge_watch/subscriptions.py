"""Who wants to hear of which branch."""

import time

from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.output import Record
from pcc_common.state import sessions, workspaces
from pcc_common.state.store import Store
from pcc_common.system import clock
from pcc_common.vcs import repos
from pcc_common.work import branches
from pcc_common.work.branches import Refs
from pcc_merge_watch import merges, polling, status_query, tables, tips, undone, watches


def add(caller: Caller, name: str, target: str | None) -> Record:
    db, refs, address = tables.store(caller), Refs(caller.repo), _address(caller)
    undone.retract(db, caller.repo.key)
    watch, now = status_query.meant(caller, refs, name, target), time.time()
    if not (watch.workspace or refs.tips(watch.branch)) or not refs.tips(watch.target):
        refs, _ = polling.current_refs(caller, [watch], False, [])
    status_query.require_known(refs, watch, traced=merges.latest(db, watch) is not None)
    # Note the tip now: the branch may be merged and deleted before the first poll.
    watch.since = watch.since or now
    tips.observe(refs, watch)
    watch.seen = watch.gone_at = None
    which = (watch.repo, watch.branch, watch.target, address)
    with db.transaction():
        merges.listen(db, *which, now)
        if not (known := watches.earlier(db, watch)):
            watches.save(db, watch)
        past = merges.latest(db, watch)
        settled = known is not None and known.merged and known.tip == watch.tip
        (record,) = select(db, watch.repo, "(branch, target, address) = (?, ?, ?)", *which[1:])
        if not (past and (settled or watch.tip in (past["source_commit"], None))):
            return record | {"state": "waiting"}
        merges.tell(db, watch.repo, past, address)
        if not refs.tips(watch.branch):
            mine = "(repo, branch, target, address) = (?, ?, ?, ?)"
            db.execute(f"DELETE FROM merge_subscriptions WHERE {mine}", which)
    return record | {"state": "merged"}


def remove(caller: Caller, name: str, target: str | None, everyone: bool) -> list[Record]:
    db, refs, key = tables.store(caller), Refs(caller.repo), caller.repo.key
    workspace = workspaces.find(db, key, name)
    branch = status_query.plain(refs, name)
    condition = (
        "branch IN (?, ?) AND target = coalesce(?, target) AND address = coalesce(?, address)"
    )
    values = (
        branch,
        branches.of(workspace) if workspace and not refs.tips(branch) else branch,
        target and status_query.plain(refs, target),
        None if everyone else _address(caller),
    )
    with db.transaction():
        ended = select(db, key, condition, *values)
        db.execute(
            f"DELETE FROM merge_subscriptions WHERE repo = ? AND {condition}", [key, *values]
        )
    if not ended:
        whose = "nobody has a" if everyone else "you have no"
        raise Refused(
            f"{whose} subscription to {name}. See `pcc merge-watch subscriptions`.",
            code="not_subscribed",
        )
    return [record | {"state": "ended"} for record in ended]


def select(db: Store, repo_key: str, condition: str = "1", *values: object) -> list[Record]:
    query = "SELECT branch, target, address, created_at FROM merge_subscriptions WHERE repo = ?"
    rows = db.execute(f"{query} AND {condition} ORDER BY created_at", [repo_key, *values])
    return [
        {
            "type": "subscription",
            "repo": repos.known_as(repo_key).root,
            "branch": branch,
            "target": target,
            "subscriber": _name(db, address),
            "state": "merged" if _is_merged(db, repo_key, branch, target) else "waiting",
            "created_at": clock.stamp(created_at),
        }
        for branch, target, address, created_at in rows.fetchall()
    ]


def _is_merged(db: Store, repo_key: str, branch: str, target: str) -> bool:
    known = watches.stored(db, repo_key, "(branch, target) = (?, ?)", branch, target)
    # A branch's name may have been used before. What is not gone counts.
    return bool(known and max((w.gone_at is None, w.merged) for w in known)[1])


def _address(caller: Caller) -> str:
    return caller.session.address if caller.session else ""


def _name(db: Store, address: str) -> str | None:
    found = workspaces.by_id(db, address) or sessions.by_id(db, address)
    return found.name if found else None
