"""A landing that was taken back is no merge, and landing the same tip again is a new one."""

import time

from pcc_common import events
from pcc_common.output import Record
from pcc_common.store import Store
from pcc_merge_watch import merges

_UNDONE = """id IN (
    SELECT m.id FROM events e JOIN merges m ON m.repo = e.repo
    WHERE e.repo = ? AND e.kind = 'landing_undone' AND e.at > m.detected_at
    AND (m.target, m.target_commit)
        = (json_extract(e.data, '$.target'), json_extract(e.data, '$.commit')))"""
_BRANCH = "(repo, branch, target) = (?, ?, ?)"


def retract(db: Store, repo_key: str) -> None:
    """Forget those merges, and tell whoever was told of them."""
    for merge in merges.select(db, _UNDONE, repo_key):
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
        events.post(db, repo_key, "merge_undone", text, to=address, data=merges.as_data(merge))
        if subscriptions_ended:
            merges.listen(db, *which, address, time.time())
