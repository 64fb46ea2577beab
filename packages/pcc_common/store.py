"""The one SQLite file, and its migrations."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

from pcc_common import locks, places
from pcc_common.errors import PccError

# `PRAGMA user_version` names the oldest format whose code can use the file. Migrations only add,
# so it stays put; it is how a future release would turn this one away.
FORMAT = 1


class Schema(NamedTuple):
    """One owner's tables. A released step is never edited: append another, which only adds."""

    owner: str
    steps: tuple[str, ...]


SHARED = Schema(
    "common",
    (
        """
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, name TEXT NOT NULL, address TEXT NOT NULL,
            path TEXT NOT NULL, branch TEXT, is_main INTEGER NOT NULL, origin TEXT NOT NULL,
            pid INTEGER NOT NULL, process TEXT NOT NULL, started_by TEXT NOT NULL, program TEXT,
            port INTEGER, activity TEXT NOT NULL, activity_since REAL NOT NULL,
            started_at REAL NOT NULL, ended_at REAL
        );
        CREATE INDEX sessions_by_repo ON sessions (repo, ended_at);
        CREATE INDEX sessions_by_address ON sessions (address);
        CREATE TABLE workspaces (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, name TEXT NOT NULL, path TEXT NOT NULL,
            branch TEXT NOT NULL, target TEXT NOT NULL, base TEXT NOT NULL, state TEXT NOT NULL,
            kept INTEGER NOT NULL, created_at REAL NOT NULL, ended_at REAL, tip TEXT, reason TEXT,
            hold TEXT, landed_tip TEXT, landed_commit TEXT, step TEXT, step_by TEXT
        );
        CREATE INDEX workspaces_by_repo ON workspaces (repo, state);
        CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT, repo TEXT NOT NULL, kind TEXT NOT NULL,
            text TEXT NOT NULL, at REAL NOT NULL, sender TEXT, address TEXT, data TEXT NOT NULL,
            once TEXT UNIQUE, acknowledged_at REAL
        );
        CREATE INDEX events_by_repo ON events (repo, id);
        CREATE INDEX events_by_kind ON events (repo, kind, id);
        CREATE INDEX events_unread ON events (address)
            WHERE address IS NOT NULL AND acknowledged_at IS NULL;
        """,
    ),
)


class Store(sqlite3.Connection):
    patience: float

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Read and write as one step. Never hold it across a child process. It may be nested."""
        if self.in_transaction:
            yield
            return
        # A deferred transaction that reads and then writes fails at once under contention.
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.commit()
        except BaseException:
            self.rollback()
            raise

    def require(self, schema: Schema) -> Self:
        """Bring SCHEMA's tables up to date."""
        if self._version(schema.owner) < len(schema.steps):
            # Two first connections that switch to WAL at once fail, whatever their timeout.
            with locks.hold("migrate", timeout=self.patience):
                self._migrate(schema)
        return self

    def insert(self, table: str, row: Mapping[str, object]) -> None:
        marks = ", ".join("?" * len(row))
        self.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])

    def update(self, table: str, row_id: object, changes: Mapping[str, object]) -> None:
        columns = ", ".join(f"{column} = ?" for column in changes)
        self.execute(f"UPDATE {table} SET {columns} WHERE id = ?", [*changes.values(), row_id])

    def _version(self, owner: str) -> int:
        if not self.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone():
            return 0
        row = self.execute("SELECT version FROM migrations WHERE owner = ?", [owner]).fetchone()
        return row[0] if row else 0

    def _migrate(self, schema: Schema) -> None:
        steps = schema.steps[self._version(schema.owner) :]
        if not steps:
            return
        if not self.in_transaction:
            self.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            self.execute(
                "CREATE TABLE IF NOT EXISTS migrations (owner TEXT PRIMARY KEY, version INTEGER)"
            )
            for statement in ";".join(steps).split(";"):
                self.execute(statement)
            self.execute("REPLACE INTO migrations VALUES (?, ?)", [schema.owner, len(schema.steps)])


def connect(*, patience: float = 60) -> Store:
    """Open the store, waiting up to PATIENCE seconds whenever another process is writing."""
    path = os.path.join(places.folder(), "state.db")
    if not os.path.exists(path):
        with locks.hold("migrate", timeout=patience):
            # SQLite would make it readable by all.
            if not os.path.exists(path):
                os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    db = sqlite3.connect(path, timeout=patience, isolation_level=None, factory=Store)
    db.patience = patience
    if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
        raise PccError(f"{path} was written by a newer pcc. Upgrade this one.", code="store")
    db.execute("PRAGMA synchronous = NORMAL")
    return db.require(SHARED)


def new_id(prefix: str) -> str:
    return f"{prefix}-{os.urandom(6).hex()}"
