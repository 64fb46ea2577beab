"""The session that a supervisor and its agent share."""

import os

from pcc_common.errors import PccError
from pcc_common.state import events, hook_flags, sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.system import children, log
from pcc_task.children import SESSION
from pcc_task.supervisor import registry
from pcc_task.supervisor.registry import Supervisor


def take(db: Store, supervisor: Supervisor) -> Session:
    """Start its session: at first where any new one would go, later where the conversation is."""
    if supervisor.session_id:
        flags = ["--here", *_own_name(db, supervisor)]
    elif path := _made_for(db, supervisor):
        supervisor, flags = supervisor._replace(directory=path), []
    else:
        flags = ["--worktree"] * supervisor.options.worktree + [f"--name={supervisor.name}"] * bool(
            supervisor.name
        )
    (record,) = SESSION.records(
        "start", f"--pid={os.getpid()}", *flags, directory=supervisor.directory
    )
    session = sessions.by_id(db, record["id"])
    assert session
    hook_flags.put(session.id, hook_flags.SUPERVISED)
    inner = os.path.join(session.path, os.path.relpath(supervisor.directory, session.origin))
    registry.update(
        db,
        supervisor,
        name=session.name,
        directory=os.path.normpath(inner) if os.path.isdir(inner) else session.path,
        session_ids=f"{supervisor.session_ids} {session.id}".strip(),
        workspace_id=record["workspace_id"],
    )
    return session


def _made_for(db: Store, supervisor: Supervisor) -> str | None:
    """Return the workspace that a first start made before it was killed, if it got so far."""
    workspace = workspaces.find(db, supervisor.repo, supervisor.name) if supervisor.name else None
    is_ours = workspace and workspace.is_open and workspace.created_at >= supervisor.created_at
    return workspace.path if workspace and is_ours else None


def _own_name(db: Store, supervisor: Supervisor) -> list[str]:
    """Get its folder back if that was reclaimed, and its name unless another has taken it."""
    workspace = workspaces.by_id(db, supervisor.workspace_id or "")
    if workspace and not workspace.is_open and workspace.reason in ("empty", "merged"):
        SESSION.records("restore", workspace.id, directory=supervisor.root)
        workspace = workspaces.by_id(db, workspace.id)
    if not os.path.isdir(supervisor.directory) or (workspace and not workspace.is_open):
        way_out = f"Run `pcc session restore {supervisor.name}`" if workspace else "Put it back"
        raise PccError(
            f"its folder {supervisor.directory} is gone. {way_out}, then start it again."
        )
    taken = {s.name for s in sessions.live(db, supervisor.repo)}
    taken |= {w.name for w in workspaces.open_in(db, supervisor.repo)}
    return [] if workspace or supervisor.name in taken else [f"--name={supervisor.name}"]


def leave(supervisor: Supervisor, session: Session) -> None:
    SESSION.ask("stop", session.id, directory=supervisor.root)


def begin_work(db: Store, session: Session) -> str:
    """Mark the session as working, and return what has come to its inbox."""
    _set_activity(session, "working")
    if not events.unread(db, session.address, limit=1):
        return ""
    argv = SESSION.argv("inbox", "--for-model", f"--session={session.id}")
    return children.run(argv, cwd=session.repo).stdout.decode().removesuffix("\n")


def rest(session: Session) -> None:
    _set_activity(session, "idle")


def call_person(session: Session, why: str) -> None:
    _set_activity(session, "needs_you", f"--why={why}")


def _set_activity(session: Session, *words: str) -> None:
    """Report for the agent, whose own hooks do not fire when it is killed."""
    reply = SESSION.ask("activity", *words, f"--session={session.id}", directory=session.repo)
    if reply.error:
        log.fault("supervisor", reply.error)
