"""Cheap signs that something has changed, so that a tool is asked only when it may have news.

A sign is only ever compared with the one before it. What changed is for the tool to say.
"""

import glob
import os
from collections.abc import Hashable

from pcc_common.state import events, hook_flags, sessions, workspaces
from pcc_common.state.store import Store
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Repo


class ChangeDetector:
    def __init__(self, db: Store, repo: Repo | None) -> None:
        self._db, self._key = db, repo.key if repo else ""
        self._version = None
        self._counts: dict[str, int] = {}
        self._sessions: list[sessions.Session] = []
        self._files: dict[str, list[str]] = {}
        self._targets: set[str] = set()
        self.workspace_ids: tuple[str, ...] = ()
        self.last_event = 0
        self.alive: Hashable = ()
        self.doubts = 0
        """Raised to move every checkout's sign, since some edits leave none."""
        self.targets: Hashable = ()
        self.checkouts: dict[str, Hashable] = {}
        """For each address, a sign of its files, its commits and its target."""

    def read(self) -> None:
        version = self._db.execute("PRAGMA data_version").fetchone()
        if version != self._version:
            self._read_store()
            self._version = version
        self.alive = tuple((session.id, session.alive) for session in self._sessions)
        self.targets = (self.doubts, *map(_changed_at, self._targets))
        self.checkouts = {
            address: (self.targets, *map(_changed_at, paths))
            for address, paths in self._files.items()
        }

    def count(self, owner: str) -> int:
        """Return the change counter of one tool's tables, as of the last `read`."""
        if owner not in self._counts:
            self._counts[owner] = self._db.change_count(owner)
        return self._counts[owner]

    def _read_store(self) -> None:
        db, key = self._db, self._key
        self._counts = {}
        self._sessions = sessions.unended(db, key)
        self.last_event = events.last_id(db, key)
        found = workspaces.open_in(db, key)
        self.workspace_ids = tuple(workspace.id for workspace in found)
        self._files = {w.id: [*_of_checkout(w.path), f"{key}/refs/heads/{w.branch}"] for w in found}
        for session in self._sessions:
            paths = self._files.get(session.address) or _of_checkout(session.path)
            self._files[session.address] = [*paths, hook_flags.path(session.id, hook_flags.BEAT)]
        places = [f"{key}/refs/heads", *glob.glob(f"{glob.escape(key)}/refs/remotes/*")]
        self._targets = {f"{place}/{w.target}" for w in found for place in places}
        self._targets |= {f"{key}/packed-refs", f"{key}/reftable"}


def _of_checkout(path: str) -> list[str]:
    """List the folders whose times show a change in a checkout.

    git replaces the index and HEAD by renaming, which changes their folder's time.
    """
    checkout = repos.at(path)
    return [path, checkout.git_dir] if checkout else [path]


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
