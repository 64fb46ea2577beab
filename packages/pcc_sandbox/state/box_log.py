"""A box's log: one SQLite file on this machine, which outlasts the box and is deleted whole."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pcc_common import places
from pcc_common.system import locks

LIMIT = 64 << 20
"""How much of one stream of one step is kept."""
LONGEST_LINE = 1 << 20
_SHORTEST_SECRET = 8
_TABLES = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS chunks (
        first INTEGER PRIMARY KEY, lines INTEGER NOT NULL, step INTEGER NOT NULL,
        stream INTEGER NOT NULL, upto INTEGER NOT NULL, at REAL NOT NULL, data BLOB NOT NULL
    );
    CREATE INDEX IF NOT EXISTS chunks_by_step ON chunks (step, stream, upto);
    PRAGMA user_version = 1;
"""


class Chunk(NamedTuple):
    """Whole lines of one stream. Lines are numbered through the box's log, from 1."""

    first: int
    lines: int
    step: int
    stream: int
    at: float
    data: bytes

    @property
    def last(self) -> int:
        return self.first + self.lines - 1


def secrets_in(values: Sequence[str]) -> list[bytes]:
    """Return the lines of VALUES that the log must mask.

    Short ones are left out, as they would turn up by chance.
    """
    lines = {line.strip() for value in values for line in os.fsencode(value).split(b"\n")}
    return sorted((line for line in lines if len(line) >= _SHORTEST_SECRET), key=len, reverse=True)


class Journal:
    def __init__(self, box_id: str) -> None:
        path = os.path.join(places.folder("box-logs"), f"{box_id}.db")
        self.db = sqlite3.connect(path, timeout=60, isolation_level=None)
        self.db.execute("PRAGMA synchronous = OFF")
        if not self.db.execute("PRAGMA user_version").fetchone()[0]:
            with locks.hold("box-logs"):
                self.db.executescript(_TABLES)

    def close(self) -> None:
        self.db.close()

    def length(self, step: int, stream: int) -> int:
        """Return how many of the stream's bytes have been logged."""
        query = "SELECT max(upto) FROM chunks WHERE step = ? AND stream = ?"
        return self.db.execute(query, [step, stream]).fetchone()[0] or 0

    def add(
        self,
        step: int,
        stream: int,
        offset: int,
        data: bytes,
        *,
        at: float,
        secrets: Sequence[bytes],
        to_the_end: bool,
    ) -> int:
        """Take the whole lines of DATA, which begins at OFFSET. Returns how many bytes those are.

        Several processes may bring the same bytes; they are kept once.
        """
        size = len(data) if to_the_end else data.rfind(b"\n") + 1
        if len(data) - size >= LONGEST_LINE:
            size = len(data)
        if not size or offset >= LIMIT:
            return size
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            if not (text := data[max(self.length(step, stream) - offset, 0) : size]):
                return size
            for secret in secrets:
                text = text.replace(secret, b"***")
            if offset + size >= LIMIT:
                text += b"pcc-sandbox: the log keeps no more of this stream.\n"
            lines = text.count(b"\n") + (not text.endswith(b"\n"))
            query = "SELECT first + lines FROM chunks ORDER BY first DESC LIMIT 1"
            (first,) = self.db.execute(query).fetchone() or [1]
            row = [first, lines, step, stream, offset + size, at, text]
            self.db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        return size

    def after(self, line: int, step: int | None) -> Iterator[Chunk]:
        """Yield the chunks that hold anything after LINE."""
        query = (
            f"SELECT {', '.join(Chunk._fields)} FROM chunks WHERE first >= "
            "(SELECT coalesce(max(first), 0) FROM chunks WHERE first <= :line) "
            "AND first + lines > :line + 1 AND +step = coalesce(:step, step) ORDER BY first"
        )
        return (Chunk(*row) for row in self.db.execute(query, {"line": line, "step": step}))

    def newest_first(self, step: int | None) -> Iterator[Chunk]:
        query = (
            f"SELECT {', '.join(Chunk._fields)} FROM chunks "
            "WHERE +step = coalesce(?, step) ORDER BY first DESC"
        )
        return (Chunk(*row) for row in self.db.execute(query, [step]))


def remove(box_id: str) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.unlink(places.home("box-logs", f"{box_id}.db{suffix}"))
