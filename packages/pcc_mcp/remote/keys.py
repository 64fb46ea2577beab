"""API keys. A key's name is its account. Of any secret, only the hash is stored."""

import hashlib
import re
import secrets
import time
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.state import store
from pcc_common.state.store import Store

SCHEMA = store.Schema(
    "remote",
    (
        """
        CREATE TABLE remote_keys (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, created_at REAL NOT NULL, revoked_at REAL
        );
        CREATE TABLE remote_clients (
            id TEXT PRIMARY KEY, metadata TEXT NOT NULL, created_at REAL NOT NULL
        );
        CREATE TABLE remote_tokens (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, sign_in TEXT NOT NULL, key TEXT NOT NULL,
            client TEXT NOT NULL, expires_at REAL NOT NULL
        );
        CREATE TABLE remote_downloads (
            id TEXT PRIMARY KEY, key TEXT NOT NULL, account TEXT NOT NULL, name TEXT NOT NULL,
            size INTEGER NOT NULL, expires_at REAL NOT NULL
        );
        """,
    ),
)


class Key(NamedTuple):
    id: str
    """The hash of the secret."""
    name: str
    created_at: float
    revoked_at: float | None = None


def new_secret(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(32)}"


def digest(secret: str) -> str:
    """Hash a secret for storing. It has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def select(db: Store, condition: str, *values: object) -> list[Key]:
    query = f"SELECT {', '.join(Key._fields)} FROM remote_keys WHERE {condition} ORDER BY rowid"
    return [Key(*row) for row in db.execute(query, values)]


def valid(db: Store, key_id: str) -> Key | None:
    return next(iter(select(db, "id = ? AND revoked_at IS NULL", key_id)), None)


def add(db: Store, name: str) -> tuple[Key, str]:
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_.-]{0,39}", name):
        raise UsageError(f"{name!r} cannot name a key. Use up to 40 letters, digits, - and _.")
    secret = new_secret("pcc")
    key = Key(digest(secret), name, time.time())
    with db.transaction():
        if select(db, "name = ? AND revoked_at IS NULL", name):
            raise UsageError(f"{name} has a key already. To replace it, revoke it first.")
        db.execute("DELETE FROM remote_keys WHERE name = ?", [name])
        db.insert("remote_keys", key._asdict())
    return key, secret


def revoke(db: Store, name: str) -> Key:
    with db.transaction():
        if not (found := select(db, "name = ?", name)):
            problem = f"there is no key named {name!r}. See `pcc-mcp keys list`."
            raise UsageError(problem, code="not_found")
        key = found[0]._replace(revoked_at=found[0].revoked_at or time.time())
        db.update("remote_keys", key.id, {"revoked_at": key.revoked_at})
    return key
