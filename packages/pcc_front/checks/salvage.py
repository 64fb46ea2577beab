"""Replacing a damaged store with a new one that has every row which can still be read.

The front does this itself, since the store holds the tables of every tool and belongs to none.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

from pcc_common import places
from pcc_common.state import store
from pcc_common.system import locks

Row = tuple[Any, ...]

_CATALOGUE = "sqlite_master"
_BOOKKEEPING = ("migrations", "changes", "repo_tables")
_HEADER_SIZE = 100
_LONGEST_GAP = 20_000
"""Row ids in a row that cannot be read, after which the rest is tried from the other end."""


class Salvage(NamedTuple):
    aside: str
    """Where the damaged file is now, byte for byte."""
    rows: int
    torn: list[str]
    """The tables that could not be read to the end."""


def salvage() -> Salvage:
    """Replace the store with what can be read of it.

    Nothing is changed until the new store is whole, so a full disk leaves all as it was.
    """
    path = places.home("state.db")
    with locks.hold("migrate"), tempfile.TemporaryDirectory(dir=places.folder("tmp")) as folder:
        copy, fresh = f"{folder}/damaged.db", f"{folder}/fresh.db"
        shutil.copyfile(path, copy)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        page = _first_page(fresh)
        # SQLite would read the rest of a page that was cut short as zeros.
        os.truncate(copy, os.path.getsize(copy) // len(page) * len(page))
        store.lay_out(fresh)
        with closing(sqlite3.connect(fresh)) as new:
            rows, torn = _copy_all(copy, page[:_HEADER_SIZE], new)
            if _CATALOGUE in torn:
                rows += _copy_all(copy, page, new)[0]
                # Without their notes of what exists, the tools make again whatever is missing.
                new.execute("DELETE FROM migrations WHERE owner != ?", [store.SHARED.owner])
            # Each tool then makes its triggers again.
            new.execute("DELETE FROM migrations WHERE owner LIKE '% declared'")
            new.commit()
        os.chmod(fresh, 0o600)
        aside = store.set_aside()
        os.replace(fresh, path)
    return Salvage(aside, rows, torn)


def _first_page(path: str) -> bytes:
    """Return a new store's first bytes: a sound header, and the shared tables' catalogue."""
    store.lay_out(path, steps=1)
    with open(path, "rb") as file:
        content = file.read()
    # Bytes 28 to 31 count the pages. 0 means as many as the file has.
    return content[:28] + bytes(4) + content[32 : int.from_bytes(content[16:18])]


def _copy_all(path: str, start: bytes, new: sqlite3.Connection) -> tuple[int, list[str]]:
    """Overwrite the START of the file at PATH, then copy what it has into NEW."""
    with open(path, "r+b") as file:
        file.write(start)
    count = 0
    torn: list[str] = []
    with closing(sqlite3.connect(path)) as old:
        # With this SQLite puts up with a file that is too short, and a catalogue that is not whole.
        old.execute("PRAGMA writable_schema = ON")
        for kind, name, _, _, definition in list(_rows(old, _CATALOGUE, torn)):
            if (
                not isinstance(definition, str)
                or str(name).startswith("sqlite_")
                or kind == "trigger"
            ):
                continue
            with suppress(sqlite3.DatabaseError):  # NEW has the shared tables already.
                new.execute(definition)
            columns = [c for (c,) in new.execute("SELECT name FROM pragma_table_info(?)", [name])]
            for row in _rows(old, name, torn) if kind == "table" else ():
                # A shared table of an older format lacks the last columns.
                named, marks = ", ".join(columns[: len(row)]), ", ".join("?" * len(row))
                adding = f"INSERT OR IGNORE INTO {name} ({named}) VALUES ({marks})"
                # A garbled row, or one of a garbled table. A full disk is another matter.
                try:
                    count += new.execute(adding, row).rowcount * (name not in _BOOKKEEPING)
                except sqlite3.DatabaseError as error:
                    if error.sqlite_errorcode not in (
                        sqlite3.SQLITE_ERROR,
                        sqlite3.SQLITE_MISMATCH,
                    ):
                        raise
    return count, torn


def _rows(db: sqlite3.Connection, table: str, torn: list[str]) -> Iterator[Row]:
    """Yield each row that can be read, once."""
    try:
        yield from db.execute(f"SELECT * FROM {table} NOT INDEXED").fetchall()
        return
    except sqlite3.DatabaseError:
        torn.append(table)
    by_id = dict(_by_row_id(db, table, 1)) | dict(_by_row_id(db, table, -1))
    yield from (by_id[row_id] for row_id in sorted(by_id)) if by_id else _by_key(db, table)


def _by_row_id(db: sqlite3.Connection, table: str, way: int) -> Iterator[tuple[int, Row]]:
    """Yield rows from one end. Each is sought anew, which leads around a damaged page."""
    beyond, order, row_id = (">", "ASC", 0) if way > 0 else ("<", "DESC", 2**62)
    query = f"SELECT rowid, * FROM {table} WHERE rowid {beyond} ? ORDER BY rowid {order} LIMIT 1"
    gap = 0
    while gap < _LONGEST_GAP:
        try:
            row = db.execute(query, [row_id]).fetchone()
        except sqlite3.DatabaseError as error:
            if str(error).startswith("no such"):
                return
            row_id, gap = row_id + way, gap + 1
            continue
        if not row or (row[0] - row_id) * way <= 0:
            return
        row_id, gap = row[0], 0
        yield row_id, row[1:]


def _by_key(db: sqlite3.Connection, table: str) -> Iterator[Row]:
    """Yield the rows of a table without row ids, from both ends, as far as the damage."""
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError):
            naming = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
            key = ", ".join(f"{name} {order}" for (name,) in db.execute(naming, [table]))
            yield from db.execute(f"SELECT * FROM {table} ORDER BY {key}")
