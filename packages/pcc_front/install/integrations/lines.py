"""Adding lines to a user's text file, and taking them out again. It is edited as bytes."""

import re

from pcc_common.errors import UsageError
from pcc_common.system import files
from pcc_front.install import undo_notes
from pcc_front.install.integrations import MARK

MARKED = re.compile(rb"^.* " + re.escape(MARK.encode()) + rb"\r?(?:\n|\Z)", re.MULTILINE)


def find(path: str, ours: re.Pattern[bytes] = MARKED) -> list[bytes]:
    return [found.rstrip() for found in ours.findall(files.read(path) or b"")]


def add(path: str, line: bytes, ours: re.Pattern[bytes] = MARKED, *, at: int | None = None) -> None:
    """Put LINE in the place of an older one of ours, else at the offset AT, else at the end."""
    content = files.read(path) or b""
    if b"\0" in content:
        problem = f"{path} is UTF-16 or binary, which git and shells cannot read. Save it as UTF-8."
        raise UsageError(problem)
    if older := ours.search(content):
        content, at = ours.sub(b"", content), older.start()
    before, after = (content, b"") if at is None else (content[:at], content[at:])
    joint = b"\n" if before and not before.endswith(b"\n") else b""
    undo_notes.write(
        path,
        before + joint + line + b"\n" + after,
        {"unterminated": bool(joint)},
        piece=_piece(ours),
    )


def drop(path: str, ours: re.Pattern[bytes] = MARKED) -> None:
    content = files.read(path) or b""
    was_last = any(found.end() == len(content) for found in ours.finditer(content))
    content = ours.sub(b"", content)
    if was_last and undo_notes.of(path).get("unterminated"):
        content = content.removesuffix(b"\n")
    undo_notes.write_back(path, content, is_blank=not content, piece=_piece(ours))


def _piece(ours: re.Pattern[bytes]) -> str:
    return "" if ours is MARKED else ours.pattern.decode()
