"""Locks between processes. The kernel frees them when their holder dies."""

import fcntl
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from pcc_common import places
from pcc_common.errors import PccError


class Busy(PccError):
    code = "busy"


def file_name(key: str) -> str:
    """A short file name that stands for any string, such as a repository's path."""
    data = os.fsencode(key)
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


@contextmanager
def hold(purpose: str, key: str = "", *, timeout: float | None = None) -> Iterator[None]:
    """Hold the lock for PURPOSE on KEY. It is not re-entrant, and children do not inherit it."""
    path = os.path.join(places.folder("locks"), f"{purpose}-{file_name(key)}")
    descriptor = acquire(path, timeout=timeout, purpose=purpose)
    try:
        yield
    finally:
        os.close(descriptor)


def acquire(path: str, *, timeout: float | None = None, purpose: str | None = None) -> int:
    """Lock the file PATH, and return the descriptor that holds the lock until it is closed.

    A child that is passed the descriptor holds the lock too, even after this process has died.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if timeout is None:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        elif not _acquire_by(descriptor, time.monotonic() + timeout):
            what = f"the {purpose} lock" if purpose else path
            raise Busy(f"another pcc command holds {what}. Try again when it is done.")
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def _acquire_by(descriptor: int, deadline: float) -> bool:
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)
        else:
            return True
