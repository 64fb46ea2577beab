"""The archive of a push, made as it is sent. remote_side.sh's `receive` says how it is laid out."""

import hashlib
import os
import stat
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_sync import versions

_RUN = 1 << 17
"""About how many bytes of whole files a cut can cost."""
_BLOCK = 512
_LAYOUT = struct.Struct("100s48s8sc100s255s")
_ONE_READ = 1 << 20


class Packed(NamedTuple):
    version: str
    mark: int
    size: int
    mtime: int


def header(
    name: bytes, size: int, mode: int = 0o600, mtime: int = 0, kind: bytes = b"0", link: bytes = b""
) -> bytes:
    """Make a tar header in GNU's format, which every tar reads.

    `tarfile` takes five times as long.
    """
    if len(name) > 100 or len(link) > 100 or size >= 8**11:
        import tarfile

        member = tarfile.TarInfo(os.fsdecode(name))
        member.size, member.mode, member.mtime = size, mode, mtime
        member.type, member.linkname = kind, os.fsdecode(link)
        return member.tobuf(tarfile.GNU_FORMAT)
    numbers = b"%07o\0%07o\0%07o\0%011o\0%011o\0" % (mode, 0, 0, size, mtime)
    block = _LAYOUT.pack(name, numbers, b" " * 8, kind, link, b"ustar  ")
    return b"%b%06o\0 %b" % (block[:148], sum(block.rstrip(b"\0")), block[156:])


def member(name: bytes, data: bytes) -> bytes:
    return header(name, len(data)) + data + bytes(-len(data) % _BLOCK)


class Packer:
    def __init__(self, root: str, far_now: int, advance: Callable[[int], None]) -> None:
        self.packed: dict[str, Packed] = {}
        self._root = root
        self._far_now = far_now
        self._advance = advance

    def folders(self, folders: Iterable[str]) -> bytes:
        modes = ((name, os.lstat(f"{self._root}/{name}").st_mode) for name in folders)
        return b"".join(
            header(os.fsencode(f"tree/{name}/"), 0, mode & 0o777 | 0o700, self._far_now, b"5")
            for name, mode in modes
        )

    def files(self, files: dict[str, os.stat_result], replacing: set[str]) -> Iterator[bytes]:
        for run in _runs(files):
            pieces = [member(b"pending", os.fsencode("".join(f"./{name}\0" for name in run)))]
            for name in run:
                try:
                    for piece in self._file(name, files[name], name in replacing):
                        pieces.append(piece)
                        if len(piece) >= _RUN:
                            yield b"".join(pieces)
                            pieces.clear()
                except FileNotFoundError:
                    continue  # It was deleted a moment ago.
            yield b"".join(pieces)

    def _file(self, name: str, listed: os.stat_result, replacing: bool) -> Iterator[bytes]:
        path, stored = f"{self._root}/{name}", os.fsencode(f"tree/{name}")
        mtime = max(0, min(int(listed.st_mtime), self._far_now))
        if replacing:
            mtime = self._far_now
        if stat.S_ISLNK(listed.st_mode):
            target = os.readlink(path)
            yield header(stored, 0, 0o777, mtime, b"2", os.fsencode(target))
            self.packed[name] = Packed(versions.of_link(target), 0, 0, mtime)
            return
        descriptor = versions.open_plain(path)
        try:
            status = os.fstat(descriptor)
            mark = versions.settled_mark(status, time.time_ns())
            digest, left = hashlib.sha256(), status.st_size
            yield header(stored, left, status.st_mode & 0o777, mtime)
            while left:
                if not (data := os.read(descriptor, min(left, _ONE_READ))):
                    raise PccError(f"{path} shrank while it was being read. Push again.")
                digest.update(data)
                left -= len(data)
                self._advance(len(data))
                yield data
            yield bytes(-status.st_size % _BLOCK)
        finally:
            os.close(descriptor)
        version = versions.of_file(status.st_mode, digest.hexdigest())
        self.packed[name] = Packed(version, mark, status.st_size, mtime)


def _runs(files: dict[str, os.stat_result]) -> Iterator[list[str]]:
    run: list[str] = []
    size = 0
    for name, status in files.items():
        if run and size + status.st_size > _RUN:
            yield run
            run, size = [], 0
        run.append(name)
        size += status.st_size + _BLOCK
    if run:
        yield run
