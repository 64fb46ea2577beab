"""The one SQLite file, and its migrations."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple, Self

from pcc_common import places
from pcc_common.errors import PccError
from pcc_common.system import locks

# `PRAGMA user_version` names the oldest format whose code can use the file. Migrations only add,
# so it stays put; it is how a future release would turn this one away.
FORMAT = 1


class Schema(NamedTuple):
    """One owner's tables. A released step is never edited: append another, which only adds."""

    owner: str
    steps: tuple[str, ...]
    paths: Mapping[str, tuple[str, ...]] = {}
    """Each table that has a `repo` column, with its columns that may hold a path.

    When a repository or a workspace is moved, `relocation` rewrites these.
    """
    watched: tuple[str, ...] = ()
    """The tables whose changes raise the owner's `change_count`."""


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
        # The rows are for stores whose tools have not yet run since they began to declare paths.
        """
        ALTER TABLE workspaces ADD COLUMN hold_kind TEXT;
        CREATE TABLE changes (owner TEXT PRIMARY KEY, count INTEGER NOT NULL);
        CREATE TABLE repo_tables (name TEXT PRIMARY KEY, paths TEXT NOT NULL);
        INSERT OR IGNORE INTO repo_tables VALUES
            ('claims', 'checkout'), ('radar_runs', ''), ('rebase_intents', 'id path'),
            ('landings', ''), ('merge_subscriptions', ''), ('merge_watches', ''),
            ('merge_targets', ''), ('merges', ''), ('reviews', 'root path'), ('tasks', 'path'),
            ('supervisors', 'root directory');
        """,
        """
        ALTER TABLE workspaces ADD COLUMN first_base TEXT;
        ALTER TABLE workspaces ADD COLUMN parent TEXT;
        ALTER TABLE sessions ADD COLUMN pane TEXT;
        ALTER TABLE sessions ADD COLUMN tmux_socket TEXT;
        ALTER TABLE workspaces ADD COLUMN borrowed TEXT;
        """,
    ),
    paths={"sessions": ("path", "origin"), "workspaces": ("path",), "events": ()},
    watched=("sessions", "workspaces"),
)


class Store(sqlite3.Connection):
    patience: float
    path: str
    opened: os.stat_result

    @property
    def is_replaced(self) -> bool:
        """Whether the store's file was deleted or set aside.

        SQLite would go on with it silently.
        """
        try:
            return not os.path.samestat(self.opened, os.stat(self.path))
        except FileNotFoundError:
            return True

    def check_in_place(self) -> None:
        if self.is_replaced:
            problem = "the store was deleted or replaced while this ran. Start it again."
            raise PccError(problem, code="store")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Read and write as one step. Never hold it across a child process. It may be nested."""
        if self.in_transaction:
            yield
            return
        self.check_in_place()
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
        self.check_in_place()
        if self._version(f"{schema.owner} declared") < len(schema.steps):
            # Two first connections that switch to WAL at once fail, whatever their timeout.
            with locks.hold("migrate", timeout=self.patience):
                self._migrate(schema)
                self._declare(schema)
        return self

    def has_tables_of(self, owner: str) -> bool:
        """Whether OWNER's tables were ever made. Until then it has stored nothing."""
        return self._version(owner) > 0

    def change_count(self, owner: str) -> int:
        """Return a number that rises whenever one of OWNER's `watched` tables changes."""
        row = self.execute("SELECT count FROM changes WHERE owner = ?", [owner]).fetchone()
        return row[0] if row else 0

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
                self._add(statement)
            self.execute("REPLACE INTO migrations VALUES (?, ?)", [schema.owner, len(schema.steps)])

    def _declare(self, schema: Schema) -> None:
        """Store what other tools may know of SCHEMA. An older release may have made its tables."""
        with self.transaction():
            for table, columns in schema.paths.items():
                self.execute("REPLACE INTO repo_tables VALUES (?, ?)", [table, " ".join(columns)])
            for table in schema.watched:
                self._count_changes(schema.owner, table)
            declared = [f"{schema.owner} declared", len(schema.steps)]
            self.execute("REPLACE INTO migrations VALUES (?, ?)", declared)

    def _count_changes(self, owner: str, table: str) -> None:
        names = [row[1] for row in self.execute(f"PRAGMA table_info({table})")]
        old, new = (", ".join(f"{row}.{name}" for name in names) for row in ("old", "new"))
        # An update that changes nothing must not count, or a watcher's own query could wake it.
        conditions = {"insert": "", "delete": "", "update": f"WHEN ({old}) IS NOT ({new})"}
        for action, condition in conditions.items():
            self.execute(f"DROP TRIGGER IF EXISTS {table}_{action}")
            self.execute(
                f"CREATE TRIGGER {table}_{action} AFTER {action} ON {table} {condition} BEGIN"
                f" INSERT INTO changes VALUES ('{owner}', 1)"
                " ON CONFLICT (owner) DO UPDATE SET count = count + 1; END"
            )

    def _add(self, statement: str) -> None:
        try:
            self.execute(statement)
        except sqlite3.OperationalError as error:
            # A salvaged store may have kept a table, and lost the note that it has it.
            if "already exists" not in str(error) and "duplicate column" not in str(error):
                raise


def connect(*, patience: float = 60) -> Store:
    """Open the store, waiting up to PATIENCE seconds whenever another process is writing."""
    path = os.path.join(places.folder(), "state.db")
    if not _size(path):
        with locks.hold("migrate", timeout=patience):
            if not _size(path):
                _create(path)
    db = sqlite3.connect(path, timeout=patience, isolation_level=None, factory=Store)
    db.patience, db.path, db.opened = patience, path, os.stat(path)
    if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
        raise PccError(f"{path} was written by a newer pcc. Upgrade this one.", code="store")
    db.execute("PRAGMA synchronous = NORMAL")
    return db.require(SHARED)


def lay_out(path: str, steps: int | None = None) -> None:
    """Give the new file PATH the shared tables, on the very pages on which every store has them."""
    with closing(sqlite3.connect(path, isolation_level=None, factory=Store)) as db:
        db.path, db.opened = path, os.stat(path)
        db._migrate(Schema(SHARED.owner, SHARED.steps[:steps]))


def set_aside() -> str:
    """Rename the store's files, and return its new path. Hold the `migrate` lock."""
    path = places.home("state.db")
    aside = f"{path}.damaged-{time.time_ns()}"
    # The main file first: from then on, whoever comes waits for the lock.
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.rename(path + suffix, aside + suffix)
    return aside


def _create(path: str) -> None:
    # The journal of a store that was deleted or emptied would be read as the new one's.
    if _size(f"{path}-wal") or _size(f"{path}-shm"):
        set_aside()
    # SQLite would make it readable by all. Closing a file that exists would drop our locks on it.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except FileNotFoundError:
        return 0


def new_id(prefix: str) -> str:
    return f"{prefix}-{os.urandom(6).hex()}"
