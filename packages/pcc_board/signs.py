"""Cheap signs that something has changed, so that a tool is asked only when it may have news.

A sign is only ever compared with the one before it. What changed is for the tool to say.
"""

import glob
import os
import sqlite3
from collections.abc import Hashable

from pcc_common import flags, repos, sessions, workspaces
from pcc_common.repos import Repo
from pcc_common.store import Store


class Signs:
    def __init__(self, db: Store, repo: Repo | None) -> None:
        self._db, self._key = db, repo.key if repo else ""
        self._version = None
        self._tables: dict[str, int] = {}
        self._sessions: list[sessions.Session] = []
        self._files: dict[str, list[str]] = {}
        self._targets: set[str] = set()
        self.workspace_ids: list[str] = []
        self.last_event = 0
        self.alive: Hashable = ()
        self.checkouts: dict[str, Hashable] = {}
        """For each address, a sign of its files, its commits and its target."""

    def read(self) -> None:
        version = self._db.execute("PRAGMA data_version").fetchone()
        if version != self._version:
            self._read_store()
            self._version = version
        self.alive = tuple((session.id, session.alive) for session in self._sessions)
        targets = tuple(map(_changed_at, self._targets))
        self.checkouts = {
            address: (targets, *map(_changed_at, paths)) for address, paths in self._files.items()
        }

    def table(self, name: str, *, everywhere: bool = False) -> int:
        """A digest of this repository's rows."""
        query = f"SELECT * FROM {name}" + ("" if everywhere else " WHERE repo = ?")
        if query not in self._tables:
            try:
                rows = self._db.execute(query, [] if everywhere else [self._key]).fetchall()
            except sqlite3.OperationalError:  # Its tool has never run.
                rows = []
            self._tables[query] = hash(tuple(rows))
        return self._tables[query]

    def _read_store(self) -> None:
        db, key = self._db, self._key
        self._tables = {}
        self._sessions = sessions.select(db, "repo = ? AND ended_at IS NULL", key)
        latest = db.execute("SELECT max(id) FROM events WHERE repo = ?", [key])
        self.last_event = latest.fetchall()[0][0]
        found = workspaces.open_in(db, key)
        self.workspace_ids = [workspace.id for workspace in found]
        self._files = {w.id: [*_of_checkout(w.path), f"{key}/refs/heads/{w.branch}"] for w in found}
        for session in self._sessions:
            paths = self._files.get(session.address) or _of_checkout(session.path)
            self._files[session.address] = [*paths, flags.path(session.id, flags.BEAT)]
        places = [f"{key}/refs/heads", *glob.glob(f"{glob.escape(key)}/refs/remotes/*")]
        self._targets = {f"{place}/{w.target}" for w in found for place in places}
        self._targets |= {f"{key}/packed-refs", f"{key}/reftable"}


def _of_checkout(path: str) -> list[str]:
    """git replaces the index and HEAD by renaming, which changes their folder's time."""
    checkout = repos.at(path)
    return [path, checkout.git_dir] if checkout else [path]


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
