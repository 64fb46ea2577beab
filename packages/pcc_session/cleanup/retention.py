"""Letting old things go. Work that never landed goes only when a person asks for a purge."""

import os
import time
from contextlib import suppress

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.state import sessions, workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks
from pcc_common.vcs import git
from pcc_common.work import snapshots
from pcc_session.checkout import copying
from pcc_session.inbox import journal
from pcc_session.registry import registration, session_backup
from pcc_session.registry.tables import SCHEMA
from pcc_session.removal import removal, trash

_DAY = 86400


def expire(caller: Caller, before: float, *, purge: bool, dry_run: bool) -> list[Workspace]:
    """Forget what ended BEFORE that time. Returns the workspaces whose saved work was purged."""
    old = "repo = ? AND ended_at < ? AND step IS NULL"
    purged = []
    with locks.hold("repo", caller.repo.key):
        for workspace in workspaces.select(caller.db, old, caller.repo.key, before):
            holds_work = _holds_work(workspace)
            if holds_work and purge:
                purged.append(workspace)
            if (purge or not holds_work) and not dry_run:
                _forget(caller.db, workspace)
        if purge and not dry_run:
            _purge_other_refs(caller, before)
    if not dry_run:
        _expire_history(caller.db, caller.repo.key, before)
        _sweep_scratch(caller.db)
    return purged


def purge_one(caller: Caller, workspace: Workspace) -> None:
    with locks.hold("repo", caller.repo.key):
        if workspaces.by_id(caller.db, workspace.id) != workspace or workspace.step:
            raise removal.Kept(workspace, "another command is working on it.")
        _forget(caller.db, workspace)


def _holds_work(workspace: Workspace) -> bool:
    if any(bundle.holds_work for bundle in trash.bundles(workspace.id)):
        return True
    if workspace.reason == removal.MERGED or not workspace.tip:
        return False
    # It had no commit of its own, but the branch that it started from may be gone by now.
    elsewhere = ("--not", "--branches", "--remotes", "--tags")
    return bool(git.ask(workspace.repo, "rev-list", "-1", workspace.tip, *elsewhere))


def _forget(db: Store, workspace: Workspace) -> None:
    for bundle in trash.bundles(workspace.id):
        trash.drop(bundle)
    listing = ("for-each-ref", "--format=%(refname)", f"{snapshots.SAVED}/*/{workspace.id}/*")
    _delete_refs(workspace.repo, git.text(workspace.repo, *listing).split())
    db.execute("DELETE FROM workspaces WHERE id = ?", [workspace.id])


def _purge_other_refs(caller: Caller, before: float) -> None:
    """Delete what rebases, landings and restores saved. A ref's last part is its time."""
    refs = git.text(caller.repo.key, "for-each-ref", "--format=%(refname)", snapshots.SAVED).split()
    ended = workspaces.select(caller.db, "repo = ? AND ended_at IS NOT NULL", caller.repo.key)
    needed = {bundle.note.saved for workspace in ended for bundle in trash.bundles(workspace.id)}
    times = {ref: ref.rpartition("/")[2] for ref in refs if ref not in needed}
    _delete_refs(
        caller.repo.key, [r for r, t in times.items() if t.isdigit() and int(t) / 1e9 < before]
    )


def _delete_refs(repo_key: str, refs: list[str]) -> None:
    if refs:
        commands = "".join(f"delete {ref}\n" for ref in refs)
        git.run(repo_key, "update-ref", "--stdin", stdin=os.fsencode(commands))


def _expire_history(db: Store, repo_key: str, before: float) -> None:
    """Delete old events, sessions and leases, but none that a resumable workspace needs."""
    journal.expire(db, repo_key, before)
    known = "(SELECT id FROM workspaces UNION SELECT id FROM sessions WHERE ended_at IS NULL)"
    with db.require(SCHEMA).transaction():
        db.execute(
            f"DELETE FROM sessions WHERE repo = ? AND ended_at < ? AND address NOT IN {known}",
            [repo_key, before],
        )
        db.execute("DELETE FROM conversations WHERE session NOT IN (SELECT id FROM sessions)")
        db.execute(
            "DELETE FROM port_leases WHERE used_at < ? AND path NOT IN"
            " (SELECT path FROM sessions WHERE ended_at IS NULL"
            " UNION SELECT path FROM workspaces WHERE ended_at IS NULL)",
            [before],
        )


def _sweep_scratch(db: Store) -> None:
    """Delete the flag folders of ended sessions, and the scratch indexes of killed commands."""
    run, scratch = places.folder("run"), places.folder("tmp")
    with db.transaction():
        open_ids = {session.id for session in sessions.select(db, "ended_at IS NULL")}
        open_ids |= {session.id for session in session_backup.lost(db)}
        for entry in os.listdir(run):
            owner = os.path.basename(os.path.realpath(os.path.join(run, entry)))
            if owner.startswith("s-") and owner not in open_ids:
                registration.drop_flags(entry)
    for found in os.scandir(scratch):
        with suppress(FileNotFoundError):
            if found.name.startswith("index-") and found.stat().st_ctime < time.time() - _DAY:
                copying.delete(found.path)
