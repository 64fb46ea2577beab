"""Who is calling, and from where. Each part is looked up when it is first needed."""

import os
import sqlite3
from contextlib import suppress
from functools import cached_property

from pcc_common.config import Config
from pcc_common.errors import PccError, UsageError
from pcc_common.state import relocation, sessions, store
from pcc_common.state.sessions import Session
from pcc_common.vcs import repos


class Caller:
    def __init__(
        self, directory: str | None = None, session: str | None = None, *, patience: float = 60
    ) -> None:
        self._directory = directory
        self._session = session
        self._patience = patience

    @cached_property
    def directory(self) -> str:
        """Where relative paths start: -C, else the current directory."""
        try:
            return os.path.realpath(self._directory or os.getcwd())
        except FileNotFoundError:
            problem = "the current directory no longer exists. Go to another, as `pcd` does."
            raise UsageError(problem) from None

    @cached_property
    def checkout(self) -> repos.Checkout:
        return repos.require(self.directory)

    @property
    def repo(self) -> repos.Repo:
        return self.checkout.repo

    @cached_property
    def in_repository(self) -> bool:
        return repos.find(self.directory) is not None

    @cached_property
    def db(self) -> store.Store:
        db = store.connect(patience=self._patience)
        if old := self._moved_from:
            relocation.follow(db, old, self.repo)
        return db

    @cached_property
    def config(self) -> Config:
        if self._moved_from:
            # Opening the store follows the move, and brings the trust along.
            with suppress(PccError, OSError, sqlite3.Error):
                _ = self.db
        return Config(self.repo if self.in_repository else None)

    @cached_property
    def _moved_from(self) -> repos.Repo | None:
        with suppress(UsageError):
            return relocation.former(self.repo)
        return None

    @cached_property
    def session(self) -> Session | None:
        """The calling session: from --session, else the environment, else this checkout."""
        if self._session:
            return self.session_named(self._session)
        if inherited := os.environ.get(sessions.ID_VARIABLE):
            found = sessions.by_id(self.db, inherited)
            if found and found.repo == self.repo.key:
                return found
        return next(iter(sessions.live_in(self.db, self.repo.key, self.checkout.path)), None)

    def speaks_for(self, session: Session) -> bool:
        """Whether the call comes from SESSION itself, and not from a terminal in its checkout."""
        if not self.session or self.session.id != session.id:
            return False
        if self._session or os.environ.get(sessions.ID_VARIABLE) == session.id:
            return True
        import psutil

        return session.pid in {parent.pid for parent in psutil.Process().parents()}

    def session_named(self, name_or_id: str) -> Session:
        if found := sessions.find(self.db, self.repo.key, name_or_id):
            return found
        raise UsageError(
            f"there is no session named {name_or_id!r}. See `pcc list`.", code="not_found"
        )

    def require_session(self) -> Session:
        if self.session:
            return self.session
        raise UsageError(
            "no session is running in this checkout. Name one with --session, "
            "or make this shell one with `pcc start --pid $$`.",
            code="no_session",
        )

    def at(self, repo: str | None) -> "Caller":
        """The same caller in the repository that a piped record names, if that is another."""
        if repo is None or (self.in_repository and repos.require(repo).repo.key == self.repo.key):
            return self
        other = Caller(repo, self._session)
        if not other._moved_from:
            other.db = self.db
        return other
