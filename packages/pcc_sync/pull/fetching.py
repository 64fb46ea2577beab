"""Files from the far side, as a tar stream in which nothing is taken on trust."""

import tarfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import IO, NamedTuple, cast

from pcc_common.errors import PccError
from pcc_sync.remote import compression, remote_side
from pcc_sync.remote.remote_side import Far
from pcc_sync.remote.transport import Broken
from pcc_sync.versions import Stamp

_BUFFER = 1 << 16
_BETWEEN_FILES = 1 << 19
"""Room for headers and padding. `tarfile` holds a header in memory, whatever size it claims."""
_DAMAGED = (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError)


class Arrival(NamedTuple):
    name: str
    mode: int
    mtime: int
    size: int
    target: str | None
    """Of a symlink."""
    read: Callable[[int], bytes]

    def chunks(self) -> Iterator[bytes]:
        return iter(lambda: self.read(compression.CHUNK), b"")


def too_large(most: int) -> PccError:
    return PccError(
        f"there is more than {most:,} bytes to fetch. Pull a part of it, or raise --max-size.",
        code="limit",
    )


def fetch(
    side: Far, wanted: Mapping[str, Stamp], most: int, take: Callable[[Arrival], None]
) -> None:
    """Call TAKE with each of WANTED, which may hold MOST bytes in all."""
    missing, total = set(wanted), 0
    with side.call("answer", [remote_side.script(_request(wanted))]) as call:
        call.greeting()
        stream = _Rationed(call.body(side.greeting.codec))
        try:
            for member, archive in _members(stream):
                name = member.name.removeprefix("./")
                if name not in missing or not (member.isreg() or member.issym()) or member.size < 0:
                    raise PccError(
                        f"the far side sent {name[:200]!r}, which is not what was asked for. "
                        "It was not written. If that folder was changing, pull again.",
                        code="unsafe",
                    )
                if (total := total + member.size) > most:
                    raise too_large(most)
                stream.ration = member.size + _BETWEEN_FILES
                take(_arrival(name, member, archive))
                missing.remove(name)
                stream.ration = _BETWEEN_FILES
        except _DAMAGED:
            raise Broken("the transfer was cut off") from None
        if missing:
            more = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
            raise Broken(f"{min(missing)}{more} did not arrive")
        if "shrank" in call.said():
            raise Broken("a far file changed while it was read")


def _request(wanted: Mapping[str, Stamp]) -> Iterator[str]:
    """Yield the lines of sh that send WANTED.

    tar would send a second name of one file as a hard link, so each goes to another tar.
    """
    seen: Counter[str] = Counter()
    rounds = defaultdict(list)
    for name, stamp in wanted.items():
        seen[stamp.inode] += 1
        rounds[seen[stamp.inode]].append(name)
    for batch in rounds.values():
        yield from remote_side.commands("pack", batch)


def _members(stream: "_Rationed") -> Iterator[tuple[tarfile.TarInfo, tarfile.TarFile]]:
    file = cast(IO[bytes], stream)
    with tarfile.open(fileobj=file, mode="r|", bufsize=_BUFFER, ignore_zeros=True) as archive:
        while member := archive.next():
            yield member, archive
            archive.members.clear()  # type: ignore[attr-defined]
            archive.pax_headers = {}


def _arrival(name: str, member: tarfile.TarInfo, archive: tarfile.TarFile) -> Arrival:
    mtime = min(max(int(member.mtime), 0), 2**32)
    if member.issym():
        return Arrival(name, 0o777, mtime, 0, member.linkname, lambda size: b"")
    content = archive.extractfile(member)
    assert content
    return Arrival(name, member.mode & 0o777, mtime, member.size, None, content.read)


class _Rationed:
    """A file object over chunks, which refuses to give more than a set number of bytes."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.ration = _BETWEEN_FILES
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def read(self, size: int) -> bytes:
        rest = self._rest or memoryview(next(self._chunks, b""))
        data, self._rest = bytes(rest[:size]), rest[size:]
        self.ration -= len(data)
        if self.ration < 0:
            raise PccError(
                "the far side sends data that belongs to no file. Do not trust it.", code="unsafe"
            )
        return data
