"""What an agent is told when its session starts."""

import os
import time
from contextlib import suppress

from pcc_common import agents
from pcc_common.environment import isolation
from pcc_common.state import sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.vcs import git, repos
from pcc_common.work import snapshots
from pcc_session.inbox import journal
from pcc_session.registry import ports

PEERS_SHOWN = 6
PATHS_SHOWN = 4
PATIENCE = 0.6
"""Seconds to spend on finding out what the peers have changed."""


def text(db: Store, session: Session) -> str:
    peers = [peer for peer in sessions.live(db, session.repo) if peer.id != session.id]
    lines = [place(db, session)]
    if warning := sharing(db, session):
        lines.append(warning)
    if (checkout := repos.at(session.path)) and (notice := isolation.notice(checkout, os.environ)):
        lines.append(notice)
    if peers:
        shown = sorted(peers, key=lambda peer: -peer.acted_at)[:PEERS_SHOWN]
        lines += ["Other agents in this repository:", *_describe(db, shown)]
        if len(peers) > len(shown):
            lines.append(f"- and {len(peers) - len(shown)} more: `pcc-session list`")
        lines.append(
            "To tell one something: the MCP tool send_message, "
            "or `pcc-session send --to NAME TEXT`. An idle one reads it only if you ask to wake it."
        )
    return "\n".join(lines)


def place(db: Store, session: Session) -> str:
    """Return the lines that tell an agent its name, its checkout and its ports."""
    workspace = workspaces.at(db, session.repo, session.path)
    said = f"[pcc] You are session '{session.name}', {_place(session, workspace)}"
    if not session.port:
        return said
    block = f"{session.port}-{session.port + ports.BLOCK - 1}"
    return f"{said}\nPorts {block} are this checkout's own: use them for any server."


def sharing(db: Store, session: Session) -> str | None:
    """Return a warning if other sessions work in the same checkout."""
    program = session.program or agents.DEFAULT
    launcher = "claude-parallel" if program == agents.DEFAULT else f"pcc-session run -- {program}"
    others = [
        s.name
        for s in sessions.live(db, session.repo)
        if s.path == session.path and s.id != session.id
    ]
    if not others:
        return None
    return (
        f"This checkout is shared with {', '.join(others)}: files and the git index can change "
        f"under you. `{launcher}` starts a session in a checkout of its own."
    )


def _place(session: Session, workspace: Workspace | None) -> str:
    if workspace:
        return (
            f"in your own worktree {session.path}, on branch {session.branch}, which will land on "
            f"{workspace.target}. Edit and commit only there."
        )
    kind = "the main checkout" if session.is_main else "the worktree"
    return f"in {kind} {session.path}" + (
        f", on branch {session.branch}." if session.branch else "."
    )


def _describe(db: Store, peers: list[Session]) -> list[str]:
    deadline = time.monotonic() + PATIENCE
    lines = []
    for peer in peers:
        paths = _changed(db, peer, deadline)
        doing = [f"has changed {log.listed(paths, PATHS_SHOWN)}"] if paths else []
        if claimed := journal.latest(db, peer.repo, "claimed", peer.name, peer.started_at):
            doing.append(claimed.text)
        line = f"- {peer.name} ({peer.shown_activity})" + (f": {'; '.join(doing)}" if doing else "")
        lines.append(log.printable(line)[:300])
    return lines


def _changed(db: Store, peer: Session, deadline: float) -> list[str]:
    def listed(*command: str) -> list[str]:
        done = git.run(peer.path, *command, timeout=max(deadline - time.monotonic(), 0.001))
        return os.fsdecode(done.stdout).split("\0")[:-1]

    paths: set[str] = set()
    if time.monotonic() < deadline and (checkout := repos.at(peer.path)):
        with suppress(git.GitError):
            paths.update(
                change.path for change in snapshots.changes(checkout, listed(*snapshots.STATUS))
            )
            if workspace := workspaces.by_id(db, peer.address):
                paths.update(
                    listed(
                        "diff", "-z", "--name-only", f"refs/heads/{workspace.target}...HEAD", "--"
                    )
                )
    return sorted(paths)
