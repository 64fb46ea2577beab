"""The records that pcc-session prints. Their fields are described in schemas/."""

import time

from pcc_common import cli
from pcc_common.output import Record
from pcc_common.state import sessions, workspaces
from pcc_common.state.events import Event
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import clock
from pcc_common.vcs import repos


def session(found: Session) -> Record:
    alive = found.alive
    checkout = repos.at(found.path) if found.ended_at is None else None
    status = "ended" if found.ended_at else {True: None, False: "dead", None: "unknown"}[alive]
    return {
        "type": "session",
        "id": found.id,
        "name": found.name,
        "repo": repos.known_as(found.repo).root,
        "pid": found.pid,
        "path": found.path,
        "branch": checkout.branch if checkout else found.branch,
        "is_main": bool(found.is_main),
        "alive": alive,
        "status": status or found.activity,
        "shown_status": status or found.shown_activity,
        "activity": found.activity,
        "activity_since": clock.stamp(found.activity_since),
        "asks": found.asks,
        "acted_at": clock.stamp(found.acted_at),
        "port": found.port,
        "pane": found.pane,
        "tmux_socket": found.tmux_socket,
        "workspace_id": found.address if found.address != found.id else None,
        "started_at": clock.stamp(found.started_at),
        "ended_at": clock.stamp(found.ended_at),
        "duration_seconds": max(0, int((found.ended_at or time.time()) - found.started_at)),
    }


def readable(record: Record) -> Record:
    """Return a session's RECORD as the running verb prints it. People see `shown_status`."""
    if not cli.for_person():
        return record
    rest = {name: record[name] for name in record if name not in ("shown_status", "activity")}
    return rest | {"status": record["shown_status"]}


def workspace(db: Store, found: Workspace) -> Record:
    checkout, state = found.checkout, found.state
    if state == workspaces.ACTIVE:
        open_here = sessions.select(db, "address = ? AND ended_at IS NULL", found.id)
        state = state if any(s.is_live for s in open_here) else workspaces.PARKED
    remark = "scratch" if workspaces.is_scratch(found.name) else None
    if found.is_open and not checkout:
        remark = "missing"
    return {
        "type": "workspace",
        "id": found.id,
        "name": found.name,
        "repo": repos.known_as(found.repo).root,
        "path": found.path,
        "branch": (checkout and checkout.branch) or found.branch,
        "target": found.target,
        "base": found.base,
        "state": state,
        "reason": found.reason or remark,
        "kept": bool(found.kept),
        "hold": found.hold,
        "borrowed": found.borrowed,
        "operation": checkout.operation if checkout else None,
        "tip": found.tip,
        "created_at": clock.stamp(found.created_at),
        "ended_at": clock.stamp(found.ended_at),
    }


def event(db: Store, found: Event) -> Record:
    named = (
        "SELECT name FROM workspaces WHERE id = ?1 UNION SELECT name FROM sessions WHERE id = ?1"
    )
    receiver = found.address and db.execute(named, [found.address]).fetchone()
    return {
        "type": "event",
        "id": found.id,
        "repo": repos.known_as(found.repo).root,
        "kind": found.kind,
        "text": found.text,
        "at": clock.stamp(found.at),
        "from": found.sender,
        "to": receiver[0] if receiver else None,
        "data": found.data,
    }
