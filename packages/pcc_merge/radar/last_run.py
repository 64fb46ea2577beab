"""What the radar's last run found."""

import json
import time

from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.state import segment_flags, sessions, workspaces
from pcc_common.system import clock
from pcc_merge import tables, workspace_lookup
from pcc_merge.radar import notices
from pcc_merge.radar.conflicts import Hit

_KEPT_FOR = 30 * 86400


def recall(caller: Caller) -> list[Hit]:
    """Return the last run's conflicts under today's names, less those of work that has ended."""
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


def records(caller: Caller) -> list[Record]:
    """Return the `radar_run` record, or none if the radar has never looked."""
    query = "SELECT at FROM radar_runs WHERE repo = ?"
    rows = tables.of(caller).execute(query, [caller.repo.key])
    return [{"type": "radar_run", "repo": caller.repo.root, "at": clock.stamp(r[0])} for r in rows]


def replace(caller: Caller, found: list[Hit], unseen: set[str]) -> list[Hit]:
    """Store FOUND, and keep what was known of the addresses UNSEEN. Returns both."""
    db = tables.of(caller)
    with db.transaction():
        known = {hit.key: hit for hit in recall(caller)}
        kept = {key: hit for key, hit in known.items() if unseen.intersection(hit.addresses)}
        now = kept | {hit.key: hit for hit in found}
        ordered = sorted(now.values(), key=lambda hit: (hit.path, hit.between))
        row = [caller.repo.key, time.time(), json.dumps(ordered)]
        db.execute("REPLACE INTO radar_runs (repo, at, hits) VALUES (?, ?, ?)", row)
        _show_in_prompts(caller, ordered)
        notices.tell(caller, list(known.values()), ordered)
        db.execute("DELETE FROM radar_runs WHERE at < ?", [time.time() - _KEPT_FOR])
    return ordered


def forget_target(caller: Caller, address: str) -> None:
    """Drop a checkout's conflicts with its target, with which it has caught up."""
    with tables.of(caller).transaction():
        _keep(caller, [hit for hit in _load(caller) if hit.addresses != [address]])


def forget_landed(caller: Caller, address: str) -> None:
    """Forget a landed workspace's conflicts with its target, and with others that have landed."""

    def has_landed(other: str) -> bool:
        workspace = workspaces.by_id(caller.db, other)
        return bool(workspace and workspace.landed_tip)

    with tables.of(caller).transaction():
        known = _load(caller)
        over = [h for h in known if address in h.addresses and all(map(has_landed, h.addresses))]
        if over:
            _keep(caller, [hit for hit in known if hit not in over])


def _load(caller: Caller) -> list[Hit]:
    query = "SELECT hits FROM radar_runs WHERE repo = ?"
    row = tables.of(caller).execute(query, [caller.repo.key]).fetchone()
    return [Hit(*fields[: len(Hit._fields)]) for fields in json.loads(row[0])] if row else []


def _keep(caller: Caller, hits: list[Hit]) -> None:
    """Keep only HITS of the last run, whose time stays as it is."""
    update = "UPDATE radar_runs SET hits = ? WHERE repo = ?"
    caller.db.execute(update, [json.dumps(hits), caller.repo.key])
    _show_in_prompts(caller, hits)


def _show_in_prompts(caller: Caller, found: list[Hit]) -> None:
    hits = [hit for hit in found if not hit.resolvable]
    running = sessions.unended(caller.db, caller.repo.key)
    folders = {session.address: session.path for session in running}
    if hits:
        folders |= {w.id: w.path for w in workspaces.open_in(caller.db, caller.repo.key)}
    for session in running:
        parties = {
            name: folders.get(address, caller.repo.root)
            for hit in hits
            if session.address in hit.addresses
            for name, address in zip(hit.between, [*hit.addresses, ""], strict=False)
            if address != session.address
        }
        segment_flags.note_conflicts(session, parties)
