"""Exit statuses, and the errors that carry them."""

import sqlite3

YES, NO, USAGE, FAILED = 0, 1, 2, 3


class PccError(Exception):
    """Could not do it. The message is one line: the cause, then the way out."""

    status = FAILED
    code = "failed"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class UsageError(PccError):
    status = USAGE
    code = "usage"


class Refused(PccError):
    """The answer is no."""

    status = NO
    code = "refused"


def explain(error: BaseException) -> PccError:
    """Turn any exception into one that can be shown to a person."""
    if isinstance(error, PccError):
        return error
    if isinstance(error, sqlite3.DatabaseError):
        return PccError(f"cannot use the store: {error}. Run `parallel-cc doctor`.", code="store")
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return PccError(f"{where}{error.strerror or error}.", code="system")
    if isinstance(error, UnicodeEncodeError):
        return UsageError(f"{error.object!r} is not valid UTF-8. Use a name that is.")
    return PccError(
        f"unexpected {type(error).__name__}: {error}. Run again with PCC_DEBUG=1 and report it.",
        code="internal",
    )
