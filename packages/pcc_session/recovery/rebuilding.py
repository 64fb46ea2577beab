"""Learning again what a lost store knew: from git, the trash and the agents that still run."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from pcc_common.caller import Caller
from pcc_common.state import holds, sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks
from pcc_common.vcs import git, repos
from pcc_common.work import branches, snapshots
from pcc_session.checkout import worktrees
from pcc_session.recovery import moves
from pcc_session.registry import names, ports, session_backup
from pcc_session.removal import removal, trash

_HOLD = "pcc lost its record of this workspace, and so of whether its work was flagged"


def rebuild(caller: Caller, *, dry_run: bool) -> tuple[list[Workspace], list[Session]]:
    """Enter what the store lacks, and return it."""
    db = caller.db
    with nullcontext() if dry_run else locks.hold("repo", caller.repo.key):
        found = [_from_mark(caller, *entry, mend=not dry_run) for entry in forgotten(caller)]
        is_open = {workspace.id for workspace in found}
        found += [workspace for workspace in _in_trash(caller) if workspace.id not in is_open]
        agents = list(_still_running(caller, [*found, *workspaces.open_in(db, caller.repo.key)]))
        if not dry_run:
            with db.transaction():
                _enter(caller, found, agents)
    return found, agents


def forgotten(caller: Caller) -> list[tuple[str, dict[str, Any]]]:
    """The git directories, with their marks, of worktrees that pcc made and the store lacks."""
    found = []
    for git_dir, mark in worktrees.marked(caller.repo.key).items():
        checkout = repos.at(worktrees.folder_of(git_dir))
        # In a copy of a repository, the entries lead to the original's worktrees.
        is_ours = not checkout or checkout.git_dir == git_dir
        known = workspaces.by_id(caller.db, mark["id"])
        # A store that has lost its latest changes may not know that it was restored.
        if is_ours and (not known or (checkout and known.ended_at and not known.step)):
            found.append((git_dir, mark))
    return found


def _enter(caller: Caller, found: list[Workspace], agents: list[Session]) -> None:
    db = caller.db
    for workspace in found:
        db.execute("DELETE FROM workspaces WHERE id = ?", [workspace.id])
        db.insert("workspaces", workspace._asdict())
    # One that a hook was just entering is there by now.
    agents[:] = [session for session in agents if not sessions.by_id(db, session.id)]
    for session in agents:
        db.insert("sessions", session._asdict())
        if session.port:
            ports.keep(db, session.path, session.port)
        db.update("workspaces", session.address, {"state": workspaces.ACTIVE})


def _from_mark(caller: Caller, git_dir: str, mark: dict[str, Any], *, mend: bool) -> Workspace:
    is_spare = mark.get("state") == workspaces.SPARE
    return Workspace(
        id=mark["id"],
        repo=caller.repo.key,
        name=_free_name(caller, mark["name"]),
        path=moves.reconnect(caller, git_dir) if mend else worktrees.folder_of(git_dir),
        branch=mark["branch"],
        target=mark["target"],
        base=_base(caller, mark),
        state=workspaces.PARKED,
        # An agent that we cannot see may be at work in it.
        kept=not is_spare,
        created_at=mark["created_at"],
        # Only what `create` made can be a task's, and only a task's work is ever flagged.
        hold=_HOLD if mark["kept"] and not workspaces.is_scratch(mark["name"]) else None,
        hold_kind=holds.REBUILT,
        borrowed=mark.get("borrowed"),
    )


def _free_name(caller: Caller, like: str | None) -> str:
    def objection(name: str) -> str | None:
        return names.in_use(caller.db, caller.repo, name)

    return like if like and not objection(like) else names.choose(None, objection, like)


def _base(caller: Caller, mark: dict[str, Any]) -> str:
    """Return a workspace's base. It may have been rebased since its mark was written."""
    key, base = caller.repo.key, str(mark["base"])
    tip = git.commit(key, f"refs/heads/{mark['branch']}")
    targets = branches.tips(caller.repo, mark["target"]).values()
    fork = git.ask(key, "merge-base", tip, *targets) if tip and targets else None
    return fork if fork and fork != tip and git.is_ancestor(key, base, fork) else base


def _in_trash(caller: Caller) -> Iterator[Workspace]:
    """Removed workspaces that this repository has saved refs of."""
    key = caller.repo.key
    refs = git.text(key, "for-each-ref", "--format=%(refname)", snapshots.SAVED).split()
    for workspace_id in dict.fromkeys(ref.split("/")[-2] for ref in refs):
        bundle = trash.to_restore(workspace_id)
        if not bundle or not (was := bundle.note.workspace) or was["state"] == workspaces.SPARE:
            continue
        known = workspaces.by_id(caller.db, workspace_id)
        repo_is_gone = not os.path.isdir(known.repo if known else was["repo"])
        if repo_is_gone or (not known and was["repo"] == key):
            workspace = Workspace(**{k: v for k, v in was.items() if k in Workspace._fields})
            ending = removal.ending(workspace, bundle)
            yield workspace._replace(repo=key, step=None, step_by=None, **ending)


def _still_running(caller: Caller, candidates: list[Workspace]) -> Iterator[Session]:
    """Yield the sessions that still run, each with the id that its environment and flags have."""
    free = {w.id: w for w in candidates if w.is_open}
    for session in sessions.live(caller.db, caller.repo.key):
        free.pop(session.address, None)
    for session in session_backup.lost(caller.db):
        if session.repo != caller.repo.key:
            continue
        here = (w for w in free.values() if w.id == session.address or w.path == session.path)
        if workspace := next(here, None):
            del free[workspace.id]
            yield session._replace(name=workspace.name, address=workspace.id, path=workspace.path)
        else:
            yield session._replace(name=_free_name(caller, session.name), address=session.id)
