"""Exit statuses, and the errors that carry them."""

import errno
import os
import sqlite3

from pcc_common import places

YES, NO, USAGE, FAILED = 0, 1, 2, 3

MAKE_ROOM = "Make room, then try again."
_WAYS_OUT = {
    errno.ENOSPC: MAKE_ROOM,
    errno.EDQUOT: MAKE_ROOM,
    errno.EROFS: "Mount it for writing, then try again.",
    errno.EACCES: "Check its owner and its mode.",
}
# SQLite and git give back what they had half written, so a disk that was full shows a little room.
_NEARLY_FULL = 256 * 1024


class PccError(Exception):
    """A failure that a person can be shown.

    The message is one line: the cause, then the way out.
    """

    status = FAILED
    code = "failed"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class UsageError(PccError):
    status = USAGE
    code = "usage"


class Refused(PccError):
    """A refusal: the command worked, and its answer is no."""

    status = NO
    code = "refused"


def explain(error: BaseException) -> PccError:
    """Turn any exception into one that can be shown to a person."""
    if isinstance(error, PccError):
        return error
    if isinstance(error, sqlite3.DatabaseError):
        return PccError(f"cannot use the store: {_of_the_store(error)}", code="store")
    if isinstance(error, OSError):
        return PccError(_of_the_system(error), code="system")
    if isinstance(error, UnicodeEncodeError):
        # Not all of it: it may be a whole file, with secrets in it.
        near = error.object[max(error.start - 30, 0) : error.end + 30][:80]
        return UsageError(f"{near!r} is not valid UTF-8. Convert it, or use a name that is.")
    if isinstance(error, MemoryError):
        return PccError("ran out of memory. Give it less at once.", code="system")
    return PccError(
        f"unexpected {type(error).__name__}: {error}. Run again with PCC_DEBUG=1 and report it.",
        code="internal",
    )


def disk_trouble(*paths: str) -> str | None:
    """Say why one of PATHS cannot be written, with the way out. git and SQLite seldom do."""
    for path in filter(os.path.exists, paths):
        if os.statvfs(path).f_flag & os.ST_RDONLY:
            return f"{path} is on a read-only disk. {_way_out(errno.EROFS, path)}"
        if not os.access(path, os.W_OK):
            return f"{path} is not yours to write. {_way_out(errno.EACCES, path)}"
        if is_full(path):
            return _no_room(path)
    return None


def store_trouble() -> str | None:
    its_files = (places.home(f"state.db{suffix}") for suffix in ("", "-wal", "-shm"))
    return disk_trouble(places.home(), *its_files)


def is_damage(error: sqlite3.DatabaseError) -> bool:
    """Whether the store's bytes are wrong, and not only out of reach."""
    code = getattr(error, "sqlite_errorcode", 0)
    is_cut_short = code == sqlite3.SQLITE_IOERR_SHORT_READ
    is_garbled = code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return is_cut_short or is_garbled or str(error) == "unsupported file format"


def _of_the_store(error: sqlite3.DatabaseError) -> str:
    if is_damage(error):
        return f"it is damaged ({error}). Run `pcc doctor --fix`."
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL:
        return _no_room(places.home())
    is_the_disk = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
    if is_the_disk and (trouble := store_trouble()):
        return trouble
    return f"{error}. Run `pcc doctor`."


def _of_the_system(error: OSError) -> str:
    # A failed write names no file.
    if error.errno == errno.ENOSPC and not error.filename:
        likely = (places.home(), os.environ.get("PWD", "."), os.environ.get("TMPDIR", "/tmp"))
        if full := next(filter(is_full, likely), None):
            return _no_room(full)
    where = f"{error.filename}: " if error.filename else ""
    way_out = _way_out(error.errno or 0, str(error.filename))
    return f"{where}{error.strerror or error}. {way_out}".rstrip()


def is_full(path: str) -> bool:
    """Whether PATH exists, on a disk that has no room left."""
    if not os.path.exists(path):
        return False
    disk = os.statvfs(path)
    # A file system that sets no limit gives 0 for the total.
    has_no_room = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _NEARLY_FULL
    return has_no_room or (disk.f_files > 0 and not disk.f_favail)


def _no_room(path: str) -> str:
    return f"the disk that holds {path} is full. {MAKE_ROOM}"


def _way_out(number: int, path: str) -> str:
    is_ours = f"{path}/".startswith(f"{places.home()}/") or places.home().startswith(f"{path}/")
    if is_ours and number in (errno.EROFS, errno.EACCES, errno.EPERM):
        return (
            "Make it writable, or set PCC_HOME to a folder that is. In an agent's sandbox, use "
            "pcc's MCP tools, which run outside it: claim_files, send_message and the others."
        )
    return _WAYS_OUT.get(number, "")
