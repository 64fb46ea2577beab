"""Recording the start and the end of a session."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import event_kinds, events, hook_flags, sessions, store, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.system import processes
from pcc_common.tmux import panes
from pcc_common.vcs.repos import Checkout
from pcc_session.registry import names, ports, session_backup
from pcc_session.settings import FIRST_PORT


class Agent(NamedTuple):
    pid: int
    process: str
    started_by: str
    program: str | None = None
    """Its name or path, without the arguments, which may hold secrets."""
    pane: str | None = None
    tmux_socket: str | None = None

    @classmethod
    def of(cls, pid: int, started_by: str, program: str | None = None) -> "Agent":
        if process := processes.identify(pid):
            socket, pane = panes.around(pid) or (None, None)
            return cls(pid, process, started_by, program, pane, socket)
        raise UsageError(f"no process has the pid {pid}. Give the pid of a running agent.")


def occupants(db: Store, checkout: Checkout) -> list[Session]:
    here = "repo = ? AND ended_at IS NULL AND path = ?"
    return [s for s in sessions.select(db, here, checkout.repo.key, checkout.path) if s.is_live]


def enter(caller: Caller, checkout: Checkout, agent: Agent, name: str | None = None) -> Session:
    """Start a session in CHECKOUT. In a free workspace it takes that name and address."""
    db, repo, now = caller.db, checkout.repo, time.time()
    session_id = store.new_id("s")
    # Either may run git or read a file, so they come before the transaction.
    branch, first_port = checkout.branch, caller.config.get(FIRST_PORT)
    with db.transaction():
        workspace = workspaces.at(db, repo.key, checkout.path)
        if workspace and not any(s.address == workspace.id for s in occupants(db, checkout)):
            if name not in (None, workspace.name):
                raise UsageError(
                    f"this is the workspace {workspace.name}, and its session has that name. "
                    "Leave out --name, or start from another checkout."
                )
            name, address = workspace.name, workspace.id
            workspaces.update(db, workspace, state=workspaces.ACTIVE, step=None, step_by=None)
        else:
            name, address = names.choose(name, lambda n: names.in_use(db, repo, n)), session_id
        session = Session(
            id=session_id,
            repo=repo.key,
            name=name,
            address=address,
            path=checkout.path,
            branch=branch,
            is_main=checkout.is_main,
            origin=caller.checkout.path,
            port=ports.lease(db, checkout.path, first_port),
            activity=sessions.IDLE,
            activity_since=now,
            started_at=now,
            **agent._asdict(),
        )
        db.insert("sessions", session._asdict())
        session_backup.write(session)
        hook_flags.put(session.id, hook_flags.RESTING)
        if events.unread(db, address, limit=1):
            hook_flags.put(session.id, hook_flags.INBOX)
        events.post(
            db,
            repo.key,
            event_kinds.SESSION_STARTED,
            f"{name} started in {checkout.path}",
            sender=name,
        )
    return session


def hand_over(db: Store, session: Session, agent: Agent) -> Session:
    """Make the process of AGENT the one that stands for SESSION."""
    db.update("sessions", session.id, agent._asdict())
    session_backup.write(session := session._replace(**agent._asdict()))
    return session


def link(session: Session, pid: int) -> None:
    """Let the hooks of the process PID find its session without the store."""
    point(f"pid-{pid}", session.id)


def point(entry: str, target: str) -> None:
    """Make ENTRY, among the flag files, a link to TARGET."""
    path = hook_flags.path(entry)
    with suppress(FileNotFoundError):
        os.unlink(path)
    with suppress(FileExistsError):
        os.symlink(target, path)


def end(db: Store, session: Session, how: str = "ended", at: float | None = None) -> None:
    """End a session and park its workspace. Its checkout is not touched."""
    with db.transaction():
        ending = "UPDATE sessions SET ended_at = ? WHERE id = ? AND ended_at IS NULL"
        if not db.execute(ending, [at or time.time(), session.id]).rowcount:
            return
        parking = "UPDATE workspaces SET state = ? WHERE id = ? AND state = ?"
        db.execute(parking, [workspaces.PARKED, session.address, workspaces.ACTIVE])
        events.post(
            db,
            session.repo,
            event_kinds.SESSION_ENDED,
            f"{session.name} {how}",
            sender=session.name,
        )
    for guest in sessions.guests(db, session):
        end(db, guest, how, at)
    drop_flags(session.id)
    with suppress(OSError):
        for entry in os.listdir(hook_flags.path("")):
            if hook_flags.session_of(entry) == session.id:
                drop_flags(entry)


def dead(db: Store, repo_key: str) -> list[Session]:
    found = sessions.select(db, "repo = ? AND ended_at IS NULL", repo_key)
    return [session for session in found if not session.is_live]


def end_dead(db: Store, repo_key: str) -> list[Session]:
    # In one transaction, as a launcher may be handing its session over to the agent's process.
    with db.transaction():
        found = dead(db, repo_key)
        for session in found:
            end(db, session, "died", at=session.acted_at)
    return found


def drop_flags(entry: str) -> None:
    path = hook_flags.path(entry)
    with suppress(OSError):
        if os.path.islink(path) or not os.path.isdir(path):
            os.unlink(path)
            return
        for flag in os.listdir(path):
            drop_flags(f"{entry}/{flag}")
        os.rmdir(path)
