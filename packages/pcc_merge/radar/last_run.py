"""What the last run found, and telling agents what is new."""

import json
import time
from collections import defaultdict

from pcc_common.caller import Caller
from pcc_common.state import event_kinds, events, sessions
from pcc_common.system import log
from pcc_merge import tables, workspace_lookup
from pcc_merge.radar.conflicts import Hit

_KEPT_FOR = 30 * 86400


def recall(caller: Caller) -> list[Hit]:
    """Less what concerns a session or workspace that has ended, and under today's names."""
    stored = _load(caller)
    if not stored:
        return []
    names = {s.address: s.name for s in sessions.live(caller.db, caller.repo.key)}
    names |= {workspace.id: workspace.name for workspace in workspace_lookup.with_work(caller)}
    return [
        hit._replace(between=[*(names[a] for a in hit.addresses), hit.between[1]][:2])
        for hit in stored
        if names.keys() >= set(hit.addresses)
    ]


def replace(caller: Caller, found: list[Hit], unseen: set[str]) -> list[Hit]:
    """Store FOUND, and keep what was known of the addresses UNSEEN. Returns both."""
    db = tables.of(caller)
    with db.transaction():
        known = {hit.key: hit for hit in recall(caller)}
        kept = {key: hit for key, hit in known.items() if unseen.intersection(hit.addresses)}
        now = kept | {hit.key: hit for hit in found}
        ordered = sorted(now.values(), key=lambda hit: (hit.path, hit.between))
        _store(caller, ordered)
        _tell(caller, [hit for hit in ordered if hit.key not in known])
        for hit in ordered:
            # They heard that nothing need be done. Only once: a file in mid-edit flaps.
            if hit.key in known and known[hit.key].resolvable and not hit.resolvable:
                _tell(caller, [hit], once=json.dumps(hit.key))
        db.execute("DELETE FROM radar_runs WHERE at < ?", [time.time() - _KEPT_FOR])
    return ordered


def forget_target(caller: Caller, address: str) -> None:
    """The checkout has caught up with its target."""
    with tables.of(caller).transaction():
        _store(caller, [hit for hit in _load(caller) if hit.addresses != [address]])


def _load(caller: Caller) -> list[Hit]:
    query = "SELECT hits FROM radar_runs WHERE repo = ?"
    row = tables.of(caller).execute(query, [caller.repo.key]).fetchone()
    return [Hit(*fields[: len(Hit._fields)]) for fields in json.loads(row[0])] if row else []


def _store(caller: Caller, found: list[Hit]) -> None:
    row = [caller.repo.key, time.time(), json.dumps(found)]
    caller.db.execute("REPLACE INTO radar_runs (repo, at, hits) VALUES (?, ?, ?)", row)


def _tell(caller: Caller, new: list[Hit], *, once: str | None = None) -> None:
    inboxes = defaultdict(list)
    for hit in new:
        for address, other in zip(hit.addresses, reversed(hit.between), strict=False):
            inboxes[address, other, hit.with_target].append(hit)
    for (address, other, with_target), group in inboxes.items():
        whose = f"its target {other}" if with_target else f"the work of {other}"
        if all(hit.resolvable for hit in group):
            advice = "Nothing need be done: pcc merges this when it lands."
        elif with_target:
            advice = "Rebase soon, while the conflict is small."
        else:
            advice = f"Agree on who changes it: pcc-session send --to {other} TEXT."
        text = (
            f"Your work conflicts with {whose} in {log.listed(group)}. {advice} "
            "`pcc-merge radar --hunks` shows both sides."
        )
        text = text.encode(errors="backslashreplace").decode()
        data: event_kinds.Conflict = {"with": other, "paths": [hit.path for hit in group]}
        key = once and f"radar:{address}:{once}"
        events.post(
            caller.db,
            caller.repo.key,
            event_kinds.MERGE_CONFLICT,
            text,
            to=address,
            data=data,
            once=key,
        )
