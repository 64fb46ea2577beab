"""The session that a supervisor and its agent share."""

import json
import os
import subprocess

from pcc_common.errors import PccError
from pcc_common.state import sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_task.children import SESSION
from pcc_task.supervisor import registry
from pcc_task.supervisor.registry import Supervisor


def take(db: Store, it: Supervisor) -> Session:
    """The first time, where any new session would go. After that, where the conversation is."""
    if it.session_id:
        flags = ["--here", *_own_name(db, it)]
    elif path := _made_for(db, it):
        it, flags = it._replace(directory=path), []
    else:
        flags = ["--worktree"] * it.options.worktree + [f"--name={it.name}"] * bool(it.name)
    (record,) = SESSION.records("start", f"--pid={os.getpid()}", *flags, directory=it.directory)
    session = sessions.by_id(db, record["id"])
    assert session
    inner = os.path.join(session.path, os.path.relpath(it.directory, session.origin))
    registry.update(
        db,
        it,
        name=session.name,
        directory=os.path.normpath(inner) if os.path.isdir(inner) else session.path,
        session_ids=f"{it.session_ids} {session.id}".strip(),
        workspace_id=record["workspace_id"],
    )
    return session


def _made_for(db: Store, it: Supervisor) -> str | None:
    """A first start that was killed may have got as far as making the workspace."""
    workspace = workspaces.find(db, it.repo, it.name) if it.name else None
    is_ours = workspace and workspace.is_open and workspace.created_at >= it.created_at
    return workspace.path if workspace and is_ours else None


def _own_name(db: Store, it: Supervisor) -> list[str]:
    """Get its folder back if that was reclaimed, and its name unless another has taken it."""
    workspace = workspaces.by_id(db, it.workspace_id or "")
    if workspace and not workspace.is_open and workspace.reason in ("empty", "merged"):
        SESSION.records("restore", workspace.id, directory=it.root)
        workspace = workspaces.by_id(db, workspace.id)
    if not os.path.isdir(it.directory) or (workspace and not workspace.is_open):
        way_out = f"Run `pcc-session restore {it.name}`" if workspace else "Put it back"
        raise PccError(f"its folder {it.directory} is gone. {way_out}, then start it again.")
    taken = {s.name for s in sessions.live(db, it.repo)}
    taken |= {w.name for w in workspaces.open_in(db, it.repo)}
    return [] if workspace or it.name in taken else [f"--name={it.name}"]


def leave(it: Supervisor, session: Session) -> None:
    SESSION.ask("stop", session.id, directory=it.root)


def begin_work(session: Session) -> str:
    """Returns what has come to its inbox."""
    reply = _hook(session, hook_event_name="UserPromptSubmit")
    return str(json.loads(reply)["hookSpecificOutput"]["additionalContext"]) if reply else ""


def rest(session: Session) -> None:
    _hook(session, hook_event_name="Stop")


def call_person(session: Session, why: str) -> None:
    _hook(session, hook_event_name="PermissionRequest", message=why)


def _hook(session: Session, **payload: str) -> bytes:
    """Only Claude Code has hooks, and even those do not fire when it is killed."""
    return subprocess.run(
        SESSION.argv("hook"),
        input=json.dumps(payload | {"cwd": session.path}).encode(),
        env=os.environ | {sessions.ID_VARIABLE: session.id, "CLAUDE_PID": ""},
        capture_output=True,
        check=False,
    ).stdout
