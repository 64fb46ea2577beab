"""A landing that was taken back is no merge, and landing the same tip again is a new one."""

import time

from pcc_common.output import Record
from pcc_common.state import event_kinds, events
from pcc_common.state.store import Store
from pcc_merge_watch import merges

_TAKEN_BACK = "repo = ? AND target = ? AND target_commit = ? AND detected_at < ?"
_BRANCH = "(repo, branch, target) = (?, ?, ?)"


def retract(db: Store, repo_key: str) -> None:
    """Forget those merges, and tell whoever was told of them."""
    for undone in events.of_kind(db, repo_key, event_kinds.LANDING_UNDONE):
        which = (repo_key, undone.data.get("target"), undone.data.get("commit"), undone.at)
        for merge in merges.select(db, _TAKEN_BACK, *which):
            with db.transaction():
                if db.execute("DELETE FROM merges WHERE id = ?", [merge["id"]]).rowcount:
                    _retract(db, repo_key, merge)


def _retract(db: Store, repo_key: str, merge: Record) -> None:
    which = (repo_key, merge["branch"], merge["target"])
    gone = f"SELECT 1 FROM merge_watches WHERE {_BRANCH} AND gone_at IS NOT NULL"
    subscriptions_ended = db.execute(gone, which).fetchall()
    afresh = "UPDATE merge_watches SET seen = NULL, merged = 0, gone_at = NULL"
    db.execute(f"{afresh} WHERE {_BRANCH}", which)
    text = (
        f"The landing of {merge['branch']} on {merge['target']}, as {merge['target_commit'][:12]}, "
        "was undone. Do not build on it until it lands again."
    )
    for address in merges.told(db, merge["id"]):
        events.post(
            db, repo_key, event_kinds.MERGE_UNDONE, text, to=address, data=merges.as_data(merge)
        )
        if subscriptions_ended:
            merges.listen(db, *which, address, time.time())
