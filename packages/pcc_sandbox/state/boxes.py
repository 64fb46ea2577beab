"""Boxes as the store knows them."""

import json
from typing import Any, NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_sandbox import providers
from pcc_sandbox.provider import BoxLocation, Provider

SCHEMA = store.Schema(
    "sandbox",
    (
        """
        CREATE TABLE boxes (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, provider TEXT NOT NULL, state TEXT NOT NULL,
            isolation TEXT NOT NULL, network TEXT NOT NULL, hourly_rate REAL NOT NULL,
            allowed_hosts TEXT NOT NULL, labels TEXT NOT NULL, place TEXT NOT NULL,
            process TEXT NOT NULL, created_at REAL NOT NULL, expires_at REAL NOT NULL,
            paused_at REAL, ended_at REAL
        );
        CREATE INDEX boxes_by_name ON boxes (name);
        CREATE TABLE box_steps (
            box TEXT NOT NULL, id INTEGER NOT NULL, command TEXT NOT NULL, cwd TEXT NOT NULL,
            note TEXT, detached INTEGER NOT NULL, process TEXT NOT NULL, started_at REAL NOT NULL,
            ended_at REAL, outcome TEXT, exit_code INTEGER, PRIMARY KEY (box, id)
        );
        """,
        "ALTER TABLE boxes ADD COLUMN environment TEXT NOT NULL DEFAULT ''",
    ),
    watched=("boxes",),
)
_AS_JSON = ("allowed_hosts", "labels", "place")


class Box(NamedTuple):
    id: str
    name: str
    provider: str
    state: str
    isolation: str
    network: str
    hourly_rate: float
    allowed_hosts: list[str]
    labels: dict[str, str]
    place: BoxLocation
    process: str
    """Who created it: while that process lives, a box that is starting may yet run."""
    created_at: float
    expires_at: float
    paused_at: float | None = None
    ended_at: float | None = None
    environment: str = ""
    """Lines of sh that set the variables of every command."""

    @property
    def driver(self) -> Provider:
        return providers.load(self.provider)

    @property
    def kept_in(self) -> str | None:
        return self.place.kept_in if self.state == "expired" else None


def open_store(caller: Caller) -> Store:
    return caller.db.require(SCHEMA)


def select(db: Store, where: str, *values: object) -> list[Box]:
    query = f"SELECT {', '.join(Box._fields)} FROM boxes WHERE {where} ORDER BY created_at"
    found = []
    for row in db.execute(query, values):
        fields = dict(zip(Box._fields, row, strict=True))
        fields |= {name: json.loads(fields[name]) for name in _AS_JSON}
        fields["place"] = BoxLocation(**fields["place"])
        found.append(Box(**fields))
    return found


def named(db: Store, name_or_id: str) -> Box:
    """Find a box. A name means the box that has it now, else the last that had it."""
    if found := select(db, "id = ? OR name = ?", name_or_id, name_or_id):
        return max(found, key=lambda b: (b.id == name_or_id, b.ended_at is None, b.created_at))
    raise UsageError(
        f"there is no box {name_or_id!r}. See `pcc sandbox list --all`.", code="not_found"
    )


def require_free(db: Store, name: str) -> None:
    if select(db, "name = ? AND ended_at IS NULL", name):
        raise UsageError(f"a box is already named {name}. Kill it, or use another name.")


def add(db: Store, box: Box) -> None:
    with db.transaction():
        require_free(db, box.name)
        db.insert("boxes", _row(box._asdict()))


def change(db: Store, box: Box, **changes: Any) -> Box:
    db.update("boxes", box.id, _row(changes))
    return box._replace(**changes)


def forget(db: Store, box: Box) -> None:
    with db.transaction():
        db.execute("DELETE FROM box_steps WHERE box = ?", [box.id])
        db.execute("DELETE FROM boxes WHERE id = ?", [box.id])


def _row(fields: dict[str, Any]) -> dict[str, Any]:
    plain = {name: v._asdict() if isinstance(v, BoxLocation) else v for name, v in fields.items()}
    return {name: json.dumps(v) if name in _AS_JSON else v for name, v in plain.items()}
