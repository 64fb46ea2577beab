"""Copying files, sharing their blocks where the file system can."""

import fcntl
import os
import shutil
import stat
import sys
from contextlib import suppress

_FICLONE = 0x40049409


def copy(source: str, destination: str) -> None:
    """Copy a file, link or folder to a path that does not exist. Sockets and pipes hold no data."""
    mode = os.lstat(source).st_mode
    os.makedirs(os.path.dirname(destination), exist_ok=True)
    if stat.S_ISLNK(mode):
        os.symlink(os.readlink(source), destination)
    elif stat.S_ISDIR(mode):
        os.mkdir(destination)
        for name in os.listdir(source):
            copy(os.path.join(source, name), os.path.join(destination, name))
        shutil.copystat(source, destination)
    elif stat.S_ISREG(mode):
        if not _reflink(source, destination):
            shutil.copyfile(source, destination)
        shutil.copystat(source, destination)


def delete(path: str) -> None:
    """Delete whatever is at PATH, read-only folders too, and never what a link points to."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            delete(os.path.join(path, name))
        os.rmdir(path)


def _reflink(source: str, destination: str) -> bool:
    if sys.platform == "darwin":
        import ctypes

        return not ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(destination), 0)
    # Private until its mode is copied: it may be a secret.
    descriptor = os.open(destination, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(source, "rb") as old, open(descriptor, "wb") as new:
        try:
            fcntl.ioctl(new, _FICLONE, old.fileno())
        except OSError:
            return False
    return True
