"""Prepared states, each a compressed archive that this machine stores and never unpacks."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from pcc_common import places
from pcc_common.errors import PccError

_FOLDER = "box-cache"
_ENTRY_LIMIT, _TOTAL_LIMIT = 4 << 30, 10 << 30
_BLOCK = 1 << 18


def path_of(template: str, key: str) -> str:
    return places.home(_FOLDER, f"{template}@{key}")


def open_entry(path: str, retention: float) -> IO[bytes] | None:
    """Open a cache entry, if it is recent and whole.

    Once open, it can be read even if it is deleted.
    """
    from zstandard import ZstdError

    try:
        file = open(path, "rb")  # noqa: SIM115
    except FileNotFoundError:
        return None
    with suppress(EOFError, ZstdError):
        if os.fstat(file.fileno()).st_mtime > time.time() - retention:
            for _ in contents(file):
                pass
            return file
    file.close()
    return None


def contents(file: IO[bytes]) -> Iterator[bytes]:
    from zstandard import ZstdDecompressor

    file.seek(0)
    frame = ZstdDecompressor().decompressobj()
    while not frame.eof:
        if not (block := file.read(_BLOCK)):
            raise EOFError
        yield frame.decompress(block)


@contextmanager
def new_entry(path: str) -> Iterator[Callable[[bytes], None]]:
    """Write a cache entry through the yielded function. The entry appears whole, or not at all."""
    from zstandard import ZstdCompressor

    scratch = os.path.join(places.folder(_FOLDER), f".{os.urandom(8).hex()}")
    frame, size = ZstdCompressor(level=1, write_checksum=True).compressobj(), 0

    def write(data: bytes) -> None:
        nonlocal size
        if (size := size + len(data)) > _ENTRY_LIMIT:
            raise PccError("it is over 4 GiB.")
        file.write(frame.compress(data))

    try:
        with open(scratch, "xb") as file:
            yield write
            file.write(frame.flush())
        os.replace(scratch, path)
    finally:
        remove(scratch)


def size(template: str) -> int:
    return sum(status.st_size for _, status in _entries(f"{template}@"))


def clear(template: str) -> None:
    for path, _ in _entries(f"{template}@"):
        remove(path)


def prune(retention: float) -> None:
    """Delete old entries.

    Age counts from the making, not the last use, so that what is not pinned gets renewed.
    """
    total = 0
    for path, status in sorted(_entries(""), key=lambda entry: -entry[1].st_mtime):
        total += status.st_size
        is_scratch = os.path.basename(path).startswith(".")
        too_old = status.st_mtime < time.time() - (3600 if is_scratch else retention)
        if too_old or (total > _TOTAL_LIMIT and not is_scratch):
            remove(path)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _entries(prefix: str) -> Iterator[tuple[str, os.stat_result]]:
    for name in os.listdir(places.home(_FOLDER)) if os.path.isdir(places.home(_FOLDER)) else ():
        with suppress(FileNotFoundError):
            if name.startswith(prefix):
                yield places.home(_FOLDER, name), os.stat(places.home(_FOLDER, name))
