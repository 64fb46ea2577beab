"""What two places last agreed on. Without it, more is hashed and less is overwritten."""

import marshal
import os
import time
from contextlib import suppress
from typing import NamedTuple

from pcc_common import places
from pcc_common.system import files, locks

RETENTION = 30 * 86400
_FORMAT = 1
_MOST_PAGES = 50


class Entry(NamedTuple):
    version: str = ""
    mark: int = 0
    stamp: str = ""
    pushed: bool = False


Row = tuple[str, int, str, bool]
"""An `Entry` as it is stored. Making thousands of entries would show in the time of a push."""
Page = tuple[str, dict[str, Row], list[str]]
"""A prefix, and under it the rows that were written and the names that were forgotten."""


class Ledger:
    """What two places last agreed on.

    It is a file of pages, each a change to those before it, so that a small sync writes little.
    """

    def __init__(self, via: list[str], near: str, far: str) -> None:
        # Syncing a part of a tree must find what was learnt by syncing the whole.
        ours, theirs, self._prefix = near.split("/"), far.split("/"), ""
        while len(ours) > 1 and len(theirs) > 1 and ours[-1] == theirs[-1]:
            self._prefix = f"{ours.pop()}/{self._prefix}"
            theirs.pop()
        self.key = locks.file_name(repr((_FORMAT, *via, ours, theirs)))
        self._path = places.home("sync", self.key)
        # In order, not a set: rows that lie in memory as the files are listed compare much faster.
        self._changed: dict[str, None] = {}
        pages, whole = self._read()
        self._untidy = not whole or len(pages) > _MOST_PAGES
        self.rows = _fold(pages, self._prefix)

    def get(self, name: str) -> Entry:
        return Entry(*self.rows.get(name, ()))

    def put(self, name: str, entry: Entry) -> None:
        if self.rows.get(name) != entry:
            self.rows[name] = entry[:]
            self._changed[name] = None

    def forget(self, name: str) -> None:
        if self.rows.pop(name, None):
            self._changed[name] = None

    def save(self) -> None:
        _expire(places.folder("sync"), self._path)
        if not self._changed:
            return
        written = {name: self.rows[name] for name in self._changed if name in self.rows}
        page = (self._prefix, written, list(self._changed.keys() - written.keys()))
        with locks.hold("sync-ledger"):
            if self._untidy or (len(written) > 1000 and os.path.exists(self._path)):
                self._rewrite([*self._read()[0], page])
            else:
                flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
                with open(os.open(self._path, flags, 0o600), "ab") as file:
                    file.write(_encode(page))
        self._changed.clear()

    def _rewrite(self, pages: list[Page]) -> None:
        shared = os.path.commonpath([page[0] for page in pages])
        prefix = shared and f"{shared}/"
        files.replace(self._path, _encode((prefix, _fold(pages, prefix), [])), mode=0o600)

    def _read(self) -> tuple[list[Page], bool]:
        """Read the pages, and say whether the file was whole: a crash may have torn the last."""
        data = memoryview(files.read(self._path) or b"")
        pages: list[Page] = []
        while data:
            end = 8 + int.from_bytes(data[:8])
            try:
                prefix, written, forgotten = marshal.loads(data[8:end])
            except (EOFError, TypeError, ValueError):
                return pages, False
            pages.append((prefix, written, forgotten))
            data = data[end:]
        return pages, True


def _encode(page: Page) -> bytes:
    data = marshal.dumps(page, 2)
    return len(data).to_bytes(8) + data


def _fold(pages: list[Page], wanted: str) -> dict[str, Row]:
    """Merge the pages into the rows under the prefix WANTED, by their names below it.

    This empties the pages.
    """
    rows: dict[str, Row] = {}
    for prefix, written, forgotten in pages:
        if prefix == wanted and not rows:
            rows = written
        elif prefix == wanted:
            rows |= written
        else:
            paths = ((prefix + name, row) for name, row in written.items())
            rows |= {path[len(wanted) :]: row for path, row in paths if path.startswith(wanted)}
        for path in (prefix + name for name in forgotten):
            if path.startswith(wanted):
                rows.pop(path[len(wanted) :], None)
    return rows


def _expire(folder: str, in_use: str) -> None:
    with suppress(FileNotFoundError):
        os.utime(in_use)
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            if entry.is_file() and entry.stat().st_mtime < time.time() - RETENTION:
                os.unlink(entry.path)
