"""Telling whether a file has changed.

A version is what a file holds: `644 SHA256`, or `link TARGET`. A mark (here) and a stamp (there)
are its metadata. While they stay the same the version does, so the file need not be read.
"""

import os
import stat
import time
import zlib
from operator import attrgetter

_PERMISSIONS = tuple(1 << bit for bit in range(8, -1, -1))
_MARKED = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


def of_file(mode: int, digest: str) -> str:
    return f"{mode & 0o777:o} {digest}"


def of_link(target: str) -> str:
    return f"link {target}"


def content(version: str) -> str:
    """Return VERSION without its mode."""
    return version if version.startswith("link ") else version.partition(" ")[2]


def tag(version: str) -> str:
    """Return a short name for the content."""
    return f"{zlib.crc32(os.fsencode(content(version))):08x}"


def open_plain(name: str, folder: int | None = None) -> int:
    """Open a file for reading, without following a link or waiting on a pipe."""
    return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)


def read(path: str, status: os.stat_result) -> str:
    import hashlib

    if stat.S_ISLNK(status.st_mode):
        return of_link(os.readlink(path))
    if not stat.S_ISREG(status.st_mode):
        return "other kind"
    with open(open_plain(path), "rb", buffering=0) as file:
        if status.st_size < 1 << 20:
            return of_file(status.st_mode, hashlib.sha256(file.read()).hexdigest())
        return of_file(status.st_mode, hashlib.file_digest(file, "sha256").hexdigest())


def mark(status: os.stat_result) -> int:
    return hash(_MARKED(status))


def settled_mark(status: os.stat_result, read_at: int | None = None) -> int:
    """Return the file's mark, or 0 if a write within the same tick of the clock could have left it
    the same.
    """
    tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
    return mark(status) if status.st_mtime_ns < (read_at or time.time_ns()) - tick else 0


class Stamp:
    """A remote file's mode (as ls prints it), size, mtime, ctime and inode."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._mode, size, self._mtime, self._ctime, self.inode = text.split(" ")
        self.size = int(size)
        self.seconds = int(self._mtime.partition(".")[0])

    @property
    def mode(self) -> int:
        letters = zip(self._mode[1:], _PERMISSIONS, strict=False)
        return sum(bit for letter, bit in letters if letter not in "-ST")

    def settled(self, now: int) -> str:
        """Return the stamp, or "" if a write within the same tick could have left it the same."""
        if not _fraction(self._ctime):
            return self.text if int(self._ctime.partition(".")[0]) < now - 1 else ""
        # Where times have fractions, a whole second was set by tar, and any write would spoil it.
        return self.text if not _fraction(self._mtime) or self.seconds < now - 1 else ""


def _fraction(seconds: str) -> bool:
    return bool(seconds.partition(".")[2].strip("0"))
