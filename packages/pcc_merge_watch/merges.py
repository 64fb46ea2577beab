"""The history of merges. Recording one and telling its subscribers are a single step."""

import time

from pcc_common.output import Record
from pcc_common.state import event_kinds, events
from pcc_common.state.store import Store
from pcc_common.system import clock
from pcc_common.vcs import repos
from pcc_common.work import branches
from pcc_merge_watch.detection import Finding
from pcc_merge_watch.watches import Watch

_FIELDS = ("id", "repo", "branch", "target", "name", *Finding._fields, "detected_at")
_WAYS = {
    "merge": "merged",
    "fast_forward": "fast-forwarded",
    "squash": "squashed",
    "rebase": "rebased",
}


def record(db: Store, watch: Watch, found: Finding, *, subscribed_before: float) -> None:
    """Store a merge, and tell its subscribers.

    One with the same tip or the same target commit as an earlier one is not stored again.
    """
    branch = "repo = ? AND branch = ? AND target = ?"
    same = f"{branch} AND (source_commit = ? OR target_commit = ?)"
    which = {"repo": watch.repo, "branch": watch.branch, "target": watch.target}
    commits = (found.source_commit, found.target_commit)
    with db.transaction():
        if select(db, same, *which.values(), *commits):
            return
        more = {"name": watch.name, "detected_at": time.time()}
        db.insert("merges", which | found._asdict() | more)
        (merge,) = select(db, same, *which.values(), *commits)
        listeners = f"SELECT address FROM merge_subscriptions WHERE {branch} AND created_at < ?"
        rows = db.execute(listeners, [*which.values(), subscribed_before])
        addresses = [address for (address,) in rows if address]
        for address in addresses:
            tell(db, watch.repo, merge | {"notified": len(addresses)}, address)


def tell(db: Store, repo_key: str, merge: Record, address: str) -> None:
    if not address:
        return
    text = (
        f"{merge['branch']} was {_WAYS[merge['how']]} into {branches.short(merge['target_ref'])} "
        f"by {merge['merged_by']}, as {merge['target_commit'][:12]}. "
        "To build on it, run `pcc-merge rebase`."
    )
    once = f"branch_merged:{merge['id']}:{address}"
    events.post(
        db, repo_key, event_kinds.BRANCH_MERGED, text, to=address, data=as_data(merge), once=once
    )


def told(db: Store, merge_id: int) -> list[str]:
    """The addresses that `tell` has reached."""
    found = events.keyed_under(db, f"{event_kinds.BRANCH_MERGED}:{merge_id}")
    return [event.address for event in found if event.address]


def listen(db: Store, repo_key: str, branch: str, target: str, address: str, at: float) -> None:
    columns = "repo, branch, target, address, created_at"
    insert = f"INSERT OR IGNORE INTO merge_subscriptions ({columns}) VALUES (?, ?, ?, ?, ?)"
    db.execute(insert, [repo_key, branch, target, address, at])


def as_data(merge: Record) -> Record:
    return {field: value for field, value in merge.items() if field != "type"}


def select(db: Store, condition: str, *values: object) -> list[Record]:
    """The `merged` records that meet an SQL condition, oldest first."""
    query = f"SELECT {', '.join(_FIELDS)} FROM merges WHERE {condition} ORDER BY id"
    return [
        {
            "type": "merged",
            **dict(zip(_FIELDS, row, strict=True)),
            "repo": repos.known_as(row[1]).root,
            "detected_at": clock.stamp(row[-1]),
            "notified": len(told(db, row[0])),
        }
        for row in db.execute(query, values)
    ]


def latest(db: Store, watch: Watch) -> Record | None:
    """The last merge of the branch, unless that was of an earlier workspace of the same name."""
    which = (watch.repo, watch.branch, watch.target)
    found = select(db, "(repo, branch, target) = (?, ?, ?)", *which)
    if not found:
        return None
    workspace, merge = watch.workspace, found[-1]
    if workspace and merge["source_commit"] == workspace.base != workspace.landed_tip:
        return None
    return merge
