"""Supervisors, their turns, and the reports that they have acknowledged."""

import json
import os
import time
from typing import Any, NamedTuple

from pcc_common import places
from pcc_common.agents.supervised import Options as Options
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import processes

STARTING, WORKING, IDLE, STOPPED, FAILED = "starting", "working", "idle", "stopped", "failed"
DEAD = "dead"
QUEUED, RUNNING, SUCCEEDED, INTERRUPTED = "queued", "running", "succeeded", "interrupted"

SCHEMA = store.Schema(
    "supervisor",
    (
        """
        CREATE TABLE supervisors (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, root TEXT NOT NULL, directory TEXT NOT NULL,
            options TEXT NOT NULL, created_at REAL NOT NULL, active_at REAL NOT NULL, name TEXT,
            phase TEXT NOT NULL, pid INTEGER, process TEXT, must_stop INTEGER NOT NULL,
            session_ids TEXT NOT NULL, workspace_id TEXT, conversation TEXT,
            has_spoken INTEGER NOT NULL, error TEXT
        );
        CREATE TABLE supervisor_turns (
            id INTEGER PRIMARY KEY AUTOINCREMENT, supervisor TEXT NOT NULL, status TEXT NOT NULL,
            prompt TEXT NOT NULL, review_id TEXT, started_at REAL, ended_at REAL, summary TEXT,
            error TEXT
        );
        CREATE INDEX supervisor_turns_by_status ON supervisor_turns (supervisor, status);
        CREATE TABLE supervisor_receipts (
            supervisor TEXT NOT NULL, review_id TEXT NOT NULL, PRIMARY KEY (supervisor, review_id)
        );
        """,
        """
        CREATE TABLE supervisor_servers (
            supervisor TEXT NOT NULL, url TEXT NOT NULL, lookout TEXT NOT NULL,
            reviews TEXT NOT NULL, error TEXT, PRIMARY KEY (supervisor, url)
        );
        """,
    ),
    paths={"supervisors": ("root", "directory")},
    watched=("supervisors",),
)


class Supervisor(NamedTuple):
    id: str
    repo: str
    root: str
    directory: str
    options: Options
    created_at: float
    active_at: float
    name: str | None = None
    phase: str = STARTING
    pid: int | None = None
    process: str | None = None
    must_stop: bool = False
    session_ids: str = ""
    """One for each time that it was started, with spaces between."""
    workspace_id: str | None = None
    conversation: str | None = None
    has_spoken: bool = False
    """Whether the model has ever answered. Until then there is no conversation to lose."""
    error: str | None = None

    @property
    def is_live(self) -> bool:
        return self.process is not None and processes.is_alive(self.process) is not False

    @property
    def state(self) -> str:
        return self.phase if self.phase in (STOPPED, FAILED) or self.is_live else DEAD

    @property
    def session_id(self) -> str | None:
        return self.session_ids.rpartition(" ")[2] or None

    @property
    def title(self) -> str:
        return self.name or self.id

    def file(self, *parts: str) -> str:
        return places.home("supervisors", self.id, *parts)


class Turn(NamedTuple):
    id: int
    supervisor: str
    status: str
    prompt: str
    review_id: str | None
    started_at: float | None
    ended_at: float | None
    summary: str | None
    error: str | None


def open_store(caller: Caller) -> Store:
    return caller.db.require(SCHEMA)


def add(db: Store, supervisor: Supervisor) -> None:
    db.insert(
        "supervisors", supervisor._asdict() | {"options": json.dumps(supervisor.options._asdict())}
    )


def select(db: Store, condition: str, *values: object) -> list[Supervisor]:
    columns = ", ".join(Supervisor._fields)
    rows = db.execute(f"SELECT {columns} FROM supervisors WHERE {condition} ORDER BY rowid", values)
    return [Supervisor._make((*row[:4], _options(row[4]), *row[5:])) for row in rows]


def _options(stored: str) -> Options:
    known = json.loads(stored)
    return Options(**{name: known[name] for name in Options._fields if name in known})


def by_id(db: Store, supervisor_id: str) -> Supervisor:
    return select(db, "id = ?", supervisor_id)[0]


def named(caller: Caller, name: str) -> Supervisor:
    """By its id, its folder or its name. A name means the one that runs, else the latest."""
    db = open_store(caller)
    found = select(db, "id = ?", os.path.basename(name.rstrip("/")))
    if not found and caller.in_repository:
        found = select(db, "repo = ? AND name = ?", caller.repo.key, name)
    if not found:
        raise UsageError(
            f"there is no supervisor named {name!r}. See `pcc task status`.", code="not_found"
        )
    return max(reversed(found), key=lambda supervisor: supervisor.is_live)


def update(db: Store, supervisor: Supervisor, **changes: Any) -> Supervisor:
    db.update("supervisors", supervisor.id, changes | {"active_at": time.time()})
    return supervisor._replace(**changes)


def forget(db: Store, supervisor: Supervisor) -> None:
    with db.transaction():
        for table in ("supervisor_turns", "supervisor_receipts", "supervisor_servers"):
            db.execute(f"DELETE FROM {table} WHERE supervisor = ?", [supervisor.id])
        db.execute("DELETE FROM supervisors WHERE id = ?", [supervisor.id])


def enqueue(db: Store, supervisor: Supervisor, prompt: str, review_id: str | None = None) -> None:
    row = {"supervisor": supervisor.id, "status": QUEUED, "prompt": prompt, "review_id": review_id}
    db.insert("supervisor_turns", row)


def turns(db: Store, supervisor: Supervisor, status: str | None = None) -> list[Turn]:
    query = f"SELECT {', '.join(Turn._fields)} FROM supervisor_turns WHERE supervisor = ?"
    if status:
        rows = db.execute(f"{query} AND status = ? ORDER BY id", [supervisor.id, status])
    else:
        rows = db.execute(f"{query} ORDER BY id", [supervisor.id])
    return [Turn(*row) for row in rows]


def change_turn(db: Store, turn: Turn, **changes: object) -> None:
    db.update("supervisor_turns", turn.id, changes)
