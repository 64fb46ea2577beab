"""Learning again what a lost store knew: from git, the trash and the agents that still run."""

import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import Any

from pcc_common import (
    branches,
    flags,
    git,
    locks,
    places,
    processes,
    repos,
    sessions,
    snapshots,
    workspaces,
)
from pcc_common.caller import Caller
from pcc_common.sessions import Session
from pcc_common.workspaces import Workspace
from pcc_session import moves, names, removal, trash, worktrees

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
        if is_ours and not workspaces.by_id(caller.db, mark["id"]):
            found.append((git_dir, mark))
    return found


def _enter(caller: Caller, found: list[Workspace], agents: list[Session]) -> None:
    db = caller.db
    for workspace in found:
        db.execute("DELETE FROM workspaces WHERE id = ?", [workspace.id])
        db.insert("workspaces", workspace._asdict())
    for session in agents:
        db.insert("sessions", session._asdict())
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
        hold=_HOLD if mark["kept"] and mark["name"] != workspaces.SCRATCH else None,
    )


def _free_name(caller: Caller, like: str | None) -> str:
    def objection(name: str) -> str | None:
        return names.in_use(caller.db, caller.repo, name)

    return like if like and not objection(like) else names.choose(None, objection, like)


def _base(caller: Caller, mark: dict[str, Any]) -> str:
    """The mark has where it began. It may have been rebased since."""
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
    """Each keeps the id that its environment and its flags have."""
    free = {w.path: w for w in candidates if w.is_open}
    for session in sessions.live(caller.db, caller.repo.key):
        free.pop(session.path, None)
    for session_id, pid, since, directory in _linked_agents(caller):
        checkout, process = repos.find(directory), processes.identify(pid)
        if not process or not checkout or checkout.repo.key != caller.repo.key:
            continue
        workspace = free.pop(checkout.path, None)
        has_hooks = os.path.exists(flags.path(session_id, "voice"))
        yield Session(
            id=session_id,
            repo=caller.repo.key,
            name=workspace.name if workspace else _free_name(caller, None),
            address=workspace.id if workspace else session_id,
            path=checkout.path,
            branch=checkout.branch,
            is_main=checkout.is_main,
            origin=checkout.path,
            pid=pid,
            process=process,
            # Its launcher, if it has one, still writes to the store that was lost.
            started_by="hook",
            program="claude" if has_hooks else None,
            port=None,
            activity=sessions.IDLE,
            activity_since=since,
            started_at=since,
        )


def _linked_agents(caller: Caller) -> Iterator[tuple[str, int, float, str]]:
    """The session id, pid, start and directory of each that `roster.link` noted."""
    for link in os.scandir(places.folder("run")):
        pid = link.name.removeprefix("pid-")
        session_id = pid.isdigit() and flags.session_of(pid)
        if not session_id or sessions.by_id(caller.db, session_id):
            continue
        import psutil

        with suppress(psutil.Error, OSError):
            agent, since = psutil.Process(int(pid)), link.stat(follow_symlinks=False).st_mtime
            # A younger process has only inherited the pid. The time of boot is known to a second.
            if agent.create_time() < since + 2:
                yield session_id, agent.pid, since, agent.cwd()
