"""Reading text as people save it, and replacing a file whole or not at all."""

import codecs
import os
import time
from contextlib import suppress

from pcc_common.errors import PccError, UsageError


def encoding_of(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def decode(data: bytes, source: str) -> str:
    """Decode DATA as UTF-8, or as its byte-order mark says. Line ends are left as they are."""
    encoding = encoding_of(data)
    if encoding.startswith("utf-8") and b"\0" in data:
        raise UsageError(f"{source} is binary, or UTF-16 without a mark. Save it as UTF-8.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        name = encoding.upper().removesuffix("-SIG")
        raise UsageError(f"{source}, line {line}: not {name} text. Save it as UTF-8.") from None
    if "\0" in text:
        raise UsageError(f"{source} holds NUL characters, so it is not text. Save it as UTF-8.")
    # A tool that takes a mark for text adds a second one.
    return text.lstrip("\ufeff")


def lines(text: str) -> list[str]:
    """Split TEXT at any kind of line end.

    CRLF that was converted twice counts once, and byte-order marks that `cat` left inside are
    dropped.
    """
    rows = (row.rstrip("\r").split("\r") for row in text.split("\n"))
    return [line.lstrip("\ufeff") for row in rows for line in row]


def read(path: str) -> bytes | None:
    """The file's bytes, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def replace(path: str, data: bytes, *, mode: int = 0o666) -> None:
    """Write atomically. A symlink stays one, and `mode` applies only to a new file."""
    real = os.path.realpath(path)
    old = os.stat(real) if os.path.exists(real) else None
    # A rename would succeed on a read-only file, and so would root.
    if old and not (old.st_mode & 0o222 and os.access(real, os.W_OK)):
        raise PccError(f"{real} is read-only. Make it writable, then try again.", code="read_only")
    os.makedirs(os.path.dirname(real), exist_ok=True)
    scratch = f"{real}.pcc-{os.urandom(4).hex()}"
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else mode)
    try:
        with open(descriptor, "wb") as file:
            if old:
                with suppress(PermissionError):
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                os.fchmod(descriptor, old.st_mode & 0o7777)
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(scratch, real)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(scratch)
        raise


def is_within(path: str, directory: str) -> bool:
    """Whether PATH is DIRECTORY or lies under it. Both must be absolute and resolved."""
    return path == directory or path.startswith(directory.rstrip("/") + "/")


def expire(folder: str, age: float) -> None:
    """Delete each file or folder in FOLDER that has not been modified for AGE seconds."""
    import shutil

    before = time.time() - age
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            # Another command may be deleting it too.
            with suppress(FileNotFoundError):
                if entry.stat(follow_symlinks=False).st_mtime >= before:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    shutil.rmtree(entry.path, ignore_errors=True)
                else:
                    os.unlink(entry.path)
