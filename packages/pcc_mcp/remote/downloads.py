"""Copies of a box's files, each behind a link that is its own credential for a day."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import anyio

from pcc_common import places
from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_mcp import calls
from pcc_mcp.excerpts import Excerpt
from pcc_mcp.remote import keys
from pcc_mcp.remote.accounts import AccountCall

PATH = "/v1/downloads/"
KEPT = 86400
LARGEST_KEPT = 4
"""An account's copies take no more room than this many of the largest: the oldest go early."""

_FOLDER = b"d"
_COPY = """
case $1 in /*) ;; *) set -- "./$1" ;; esac
if [ -d "$1" ]; then
    cd "$1" || exit
    name=$(basename "$PWD")
    printf d && cd .. && exec tar -czf - -- "$name"
fi
[ -f "$1" ] || { echo "there is no such file or folder" >&2; exit 1; }
printf f && exec cat < "$1"
"""


class Copy(NamedTuple):
    id: str
    key: str
    account: str
    name: str
    size: int
    expires_at: float

    @property
    def file(self) -> Path:
        return Path(places.folder("remote-downloads"), self.id)


def _select(db: Store, condition: str, *values: object) -> list[Copy]:
    query = f"SELECT {', '.join(Copy._fields)} FROM remote_downloads WHERE {condition}"
    return [Copy(*row) for row in db.execute(f"{query} ORDER BY rowid DESC", values)]


def find(db: Store, secret: str) -> Copy | None:
    found = _select(db, "id = ? AND expires_at > ?", keys.digest(secret), time.time())
    return found[0] if found else None


def key_behind(db: Store, path: str) -> keys.Key | None:
    copy = find(db, path.removeprefix(PATH)) if path.startswith(PATH) else None
    return keys.valid(db, copy.key) if copy else None


def _new(owner: keys.Key, name: str) -> tuple[Copy, str]:
    secret = keys.new_secret("link")
    return Copy(keys.digest(secret), owner.id, owner.name, name, 0, time.time() + KEPT), secret


def share(db: Store, owner: keys.Key, file: str, name: str) -> str:
    """Make a link to a FILE of this machine, which stays where it is, and return its secret."""
    copy, secret = _new(owner, name)
    copy.file.symlink_to(file)
    db.insert("remote_downloads", copy._asdict())
    return secret


async def make(db: Store, call: AccountCall, box: str, path: str) -> tuple[Copy, str, bool]:
    """Copy PATH out of the box. Gives the copy, its link's secret, and whether it is an archive."""
    name = os.path.basename(os.path.normpath(path)).lstrip(".")
    copy, secret = _new(call.visitor.key, name or "work")
    try:
        is_folder = await _fetch(call, box, path, copy.file)
        copy = copy._replace(name=copy.name + ".tar.gz" * is_folder, size=copy.file.stat().st_size)
        db.insert("remote_downloads", copy._asdict())
    except BaseException:
        copy.file.unlink(missing_ok=True)
        raise
    room = LARGEST_KEPT * call.account.limits.transfer_bytes
    for kept in _select(db, "account = ? AND size > 0", copy.account):
        if (room := room - kept.size) < 0:
            _forget(db, kept)
    return copy, secret, is_folder


async def _fetch(call: AccountCall, box: str, path: str, target: Path) -> bool:
    limits, said, kind = call.account.limits, Excerpt(), b""
    failure: Exception | None = None
    words = calls.argv(
        "sandbox exec", box, "sh", "-c", _COPY, "sh", path, no_log=True, timeout=3600
    )
    with target.open("wb") as file, anyio.CancelScope() as fetching:

        def keep(chunk: bytes) -> None:
            nonlocal kind, failure
            if not kind:
                kind, chunk = chunk[:1], chunk[1:]
            try:
                if file.tell() + len(chunk) > limits.transfer_bytes:
                    raise limits.too_large(path)
                file.write(chunk)
            except (PccError, OSError) as error:
                failure = error
                fetching.cancel()

        if await call.run(words, keep, said.add) and not failure:
            failure = PccError(f"cannot get {path}: {said.last_words}.")
    if failure:
        raise failure
    return kind == _FOLDER


def prune(db: Store) -> None:
    for copy in _select(db, "expires_at < ?", time.time()):
        _forget(db, copy)
    # A server that was killed in mid-copy left a file with no row.
    for entry in os.scandir(places.folder("remote-downloads")):
        with suppress(FileNotFoundError):
            if entry.stat(follow_symlinks=False).st_mtime < time.time() - KEPT:
                os.unlink(entry)


def _forget(db: Store, copy: Copy) -> None:
    db.execute("DELETE FROM remote_downloads WHERE id = ?", [copy.id])
    copy.file.unlink(missing_ok=True)
