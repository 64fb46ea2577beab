"""Processes that still run in a workspace after its agent has gone."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from pcc_common.state import sessions
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, log, processes

if TYPE_CHECKING:
    from psutil import Process

_SETTLING, _GRACE = 0.5, 3.0


def name(db: Store, workspace: Workspace) -> None:
    """Say what an agent left running in a workspace that stays."""
    if not (found := _working_in(workspace.path)):
        return
    ids = _session_ids(db, workspace)
    # The agent's own helpers, such as MCP servers, take a moment to follow it.
    left = _after([p for p in found if _variables(p).get(sessions.ID_VARIABLE) in ids], _SETTLING)
    if left:
        log.say(f"still running in {workspace.name}: {_listed(left)}.")


def end_or_name(db: Store, workspace: Workspace, folder: str) -> None:
    """End the servers that were started for a workspace, now removed to FOLDER. Name all else.

    Only a server is safe to end: anything else may be an editor, with work that is not saved.
    """
    if not (found := _working_in(folder)):
        return
    import psutil

    ids = _session_ids(db, workspace)
    ours = [p for p in found if _was_started_for(p, workspace, ids)]
    servers = [p for p in ours if _is_server(p, ours)]
    described = _listed(servers)
    for server in servers:
        with suppress(psutil.Error):
            server.terminate()
    if servers and not _after(servers, _GRACE):
        log.say(f"ended what was left running in {workspace.name}: {described}.")
    if left := _after([p for p in found if p in ours or not _is_in_our_job(p)], _SETTLING):
        log.say(f"{workspace.name} is removed, but this still runs in it: {_listed(left)}.")


def _working_in(folder: str) -> "list[Process]":
    """Return the processes whose directory is in FOLDER, but for this one and those above it."""
    pids = {pid for pid, path in processes.directories() if files.is_within(path, folder)}
    if not pids - {os.getpid(), os.getppid()}:
        return []
    import psutil

    found = []
    for pid in sorted(pids - {os.getpid(), *(p.pid for p in psutil.Process().parents())}):
        with suppress(psutil.Error):
            found.append(psutil.Process(pid))
    return found


def _session_ids(db: Store, workspace: Workspace) -> set[str]:
    return {session.id for session in sessions.select(db, "path = ?", workspace.path)}


def _variables(process: "Process") -> dict[str, str]:
    import psutil

    with suppress(psutil.Error):
        return process.environ()
    return {}


def _was_started_for(process: "Process", workspace: Workspace, ids: Collection[str]) -> bool:
    """Whether it descends from one of the workspace's agents, or from its set-up."""
    variables = _variables(process)
    names = (workspace.name, os.path.basename(workspace.path))
    return variables.get(sessions.ID_VARIABLE) in ids or variables.get("PCC_WORKSPACE") in names


def _is_server(process: "Process", ours: "list[Process]") -> bool:
    """Whether it or a descendant listens on a port, and none is a stranger or has a terminal.

    A tmux that an agent started has its variables, and so has all that a person does in it.
    """
    import psutil

    with suppress(psutil.Error):
        tree = [p for p in (process, *process.children(recursive=True)) if _runs(p)]
        terminals = (None, psutil.Process().terminal())
        return all(p in ours and p.terminal() in terminals for p in tree) and any(
            c.status == psutil.CONN_LISTEN for p in tree for c in p.net_connections("tcp")
        )
    return False


def _is_in_our_job(process: "Process") -> bool:
    with suppress(OSError):
        return os.getpgid(process.pid) == os.getpgrp()
    return False


def _runs(process: "Process") -> bool:
    import psutil

    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _after(found: "list[Process]", seconds: float) -> "list[Process]":
    """Return those that still run after SECONDS. `psutil.wait_procs` would wait for zombies."""
    deadline = time.monotonic() + seconds
    while (found := list(filter(_runs, found))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def _listed(found: "list[Process]") -> str:
    """Give names only: arguments may hold secrets."""
    import psutil

    names = []
    for process in found:
        with suppress(psutil.Error):
            names.append(f"{process.name()} (pid {process.pid})")
    return log.listed(names)
