"""The tar.gz of `pull --archive`. It is packed anew here, so that it is safe to unpack."""

import gzip
import tarfile
from collections.abc import Callable, Mapping
from typing import IO, cast

from pcc_sync import names
from pcc_sync.pull import fetching
from pcc_sync.remote.remote_side import Far
from pcc_sync.versions import Stamp


def write(
    path: str,
    side: Far,
    top: str,
    folders: Mapping[str, Stamp],
    files: Mapping[str, Stamp],
    most: int,
    advance: Callable[[int], None],
) -> None:
    """Write the remote files to PATH as a tar.gz.

    TOP is the name of the top entry, or "" if the one file is that.
    """

    def add_folder(name: str, mode: int, mtime: int) -> None:
        member = tarfile.TarInfo(name)
        member.type, member.mode, member.mtime = tarfile.DIRTYPE, mode | 0o700, mtime
        archive.addfile(member)

    def add(arrival: fetching.Arrival) -> None:
        member = tarfile.TarInfo(names.join(top, arrival.name))
        member.size, member.mode, member.mtime = arrival.size, arrival.mode, arrival.mtime
        if arrival.target is not None:
            member.type, member.linkname = tarfile.SYMTYPE, arrival.target
        archive.addfile(member, cast(IO[bytes], arrival))
        advance(arrival.size)

    # With no time of its own in it, an unchanged folder gives the same bytes.
    with (
        open(path, "xb") as file,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        if top:
            newest = max((stamp.seconds for stamp in files.values()), default=0)
            add_folder(top, 0o755, newest)
        for name, stamp in folders.items():
            add_folder(f"{top}/{name}", stamp.mode, stamp.seconds)
        if files:
            fetching.fetch(side, files, most, add)
