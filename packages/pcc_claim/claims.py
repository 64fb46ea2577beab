"""The stored claims. A row says what was asked for; `effective_claims` says what holds now."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from pcc_claim.patterns import Pattern, stems_above
from pcc_common.state import hook_flags
from pcc_common.state.store import Schema, Store

ADVISORY, EXCLUSIVE = "advisory", "exclusive"

# Paths are bytes: a file's name need not be UTF-8.
SCHEMA = Schema(
    "claim",
    (
        """
        CREATE TABLE claims (
            repo TEXT NOT NULL, kind TEXT NOT NULL, path BLOB NOT NULL, key BLOB NOT NULL,
            stem BLOB NOT NULL, address TEXT NOT NULL, checkout TEXT NOT NULL, mode TEXT NOT NULL,
            reason TEXT, automatic INTEGER NOT NULL, claimed_at REAL NOT NULL, ttl REAL,
            PRIMARY KEY (repo, stem, key, address)
        ) WITHOUT ROWID;
        CREATE TABLE claim_warnings (
            reader TEXT NOT NULL, key BLOB NOT NULL, subject TEXT NOT NULL, at REAL NOT NULL,
            PRIMARY KEY (reader, key, subject)
        ) WITHOUT ROWID;
        """,
    ),
    paths={"claims": ("checkout",)},
    watched=("claims",),
)
_COLUMNS = (
    "kind, path, key, stem, repo, address, checkout, mode, reason, automatic, claimed_at, ttl"
)


class Claim(NamedTuple):
    pattern: Pattern
    repo: str
    address: str
    checkout: str
    """Where its holder does the work, which may be a worktree that the agent made for itself."""
    mode: str
    reason: str | None
    automatic: bool
    claimed_at: float
    ttl: float | None


def every(db: Store, repo_key: str) -> list[Claim]:
    return _select(db, "repo = ?", repo_key)


def held_by(db: Store, repo_key: str, address: str) -> list[Claim]:
    return _select(db, "repo = ? AND address = ?", repo_key, address)


def overlapping(db: Store, repo_key: str, pattern: Pattern) -> list[Claim]:
    return Finder(db, repo_key).overlapping(pattern)


class Finder:
    """For many patterns: it reads a folder's claims once, and so misses changes made after that."""

    def __init__(self, db: Store, repo_key: str, mode: str | None = None) -> None:
        self._db, self._values = db, (repo_key, mode)
        self._at: dict[str, list[Claim]] = {}
        self._below: dict[str, list[Claim]] = {}

    def overlapping(self, pattern: Pattern) -> list[Claim]:
        near = [claim for stem in stems_above(pattern.stem) for claim in self._on(stem)]
        near += self._under(pattern.stem)
        return [claim for claim in near if claim.pattern.overlaps(pattern)]

    def _on(self, stem: str) -> list[Claim]:
        if stem not in self._at:
            self._at[stem] = self._where("stem = ?", os.fsencode(stem))
        return self._at[stem]

    def _under(self, stem: str) -> list[Claim]:
        if stem not in self._below:
            # `0` is the byte after `/`.
            bounds = (os.fsencode(f"{stem}/"), os.fsencode(f"{stem}0")) if stem else (b"",)
            condition = "stem > ? AND stem < ?" if stem else "stem > ?"
            self._below[stem] = self._where(condition, *bounds)
        return self._below[stem]

    def _where(self, condition: str, *values: bytes) -> list[Claim]:
        ours = "repo = ? AND mode = coalesce(?, mode)"
        return _select(self._db, f"{ours} AND {condition}", *self._values, *values)


def put(db: Store, claim: Claim) -> None:
    pattern = claim.pattern
    paths = map(os.fsencode, (pattern.path, pattern.key, pattern.stem))
    row = [pattern.kind, *paths, *claim[1:]]
    db.execute(f"REPLACE INTO claims ({_COLUMNS}) VALUES ({','.join('?' * len(row))})", row)
    if claim.mode == EXCLUSIVE:
        hook_flags.put("", hook_flags.EXCLUSIVE)


def has_exclusive(db: Store) -> bool:
    """Return whether any repository has an exclusive claim. If none has, clear the hooks' flag."""
    with db.transaction():
        found = db.execute("SELECT 1 FROM claims WHERE mode = ?", [EXCLUSIVE]).fetchone()
        if not found:
            hook_flags.clear("", hook_flags.EXCLUSIVE)
    return bool(found)


def remove(db: Store, gone: Iterable[Claim]) -> None:
    """Delete the claims GONE, but for any that was taken anew since it was read."""
    same = "repo = ? AND stem = ? AND key = ? AND address = ? AND claimed_at = ?"
    for claim in gone:
        stem, key = os.fsencode(claim.pattern.stem), os.fsencode(claim.pattern.key)
        values = [claim.repo, stem, key, claim.address, claim.claimed_at]
        db.execute(f"DELETE FROM claims WHERE {same}", values)


def _select(db: Store, condition: str, *values: object) -> list[Claim]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM claims WHERE {condition}", values)
    return [Claim(Pattern(row[0], *map(os.fsdecode, row[1:4])), *row[4:]) for row in rows]
