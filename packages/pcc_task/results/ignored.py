"""The files that an agent made and git ignores: they may be work, and they may be secrets.

So they come home to a private folder, and neither into git nor, unseen by any diff, a checkout.
"""

import mmap
import os
import shutil
import tarfile
import tempfile
from contextlib import suppress
from errno import EEXIST, EILSEQ, ENAMETOOLONG, ENOTDIR
from typing import IO

from pcc_common.system import log
from pcc_task.box.job import Job
from pcc_task.state.tasks import IGNORED

LIMIT = 100 << 20
_BAD_NAME = (EEXIST, EILSEQ, ENAMETOOLONG, ENOTDIR)
"""What this file system may say to a name that the box's took."""


def bring_home(job: Job) -> None:
    folder = job.task.file(IGNORED)
    if os.path.isdir(folder):
        return
    shutil.rmtree(partial := f"{folder}.partial", ignore_errors=True)
    with tempfile.TemporaryFile(dir=job.task.file("")) as stream:
        job.box.ignored(LIMIT, stream)
        kept, left = unpack(stream, partial)
    if kept:
        os.rename(partial, folder)
        job.log.warn(f"Ignored by git, so kept apart in {folder}: {log.listed(kept)}.")
    if left:
        job.log.warn(
            f"Ignored by git, and left in the box: {log.listed(left)}. "
            f"At most {LIMIT >> 20} MiB of such files come home."
        )


def unpack(stream: IO[bytes], folder: str) -> tuple[list[str], list[str]]:
    """Write what ignored.sh printed under FOLDER. Returns the paths that it has, and that it lacks.

    The box is not trusted, so only plain files are made: there is never a link to write through.
    """
    names, kept, room = _names(stream), set[str](), LIMIT
    # The archive may have been cut off at the limit.
    with suppress(tarfile.TarError), tarfile.open(None, "r:", stream, ignore_zeros=True) as archive:
        for member in archive:
            path, twin = member.name.removeprefix("./"), member.linkname.removeprefix("./")
            if not {"", ".", "..", ".git"}.isdisjoint(path.casefold().split("/")):
                continue
            target = os.path.join(folder, path)
            try:
                if member.islnk() and twin in kept:
                    os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
                    os.link(os.path.join(folder, twin), target)
                elif member.isfile() and member.size <= room:
                    room -= member.size
                    _write(archive, member, target)
                else:
                    continue
                kept.add(path)
            except OSError as error:
                if error.errno not in _BAD_NAME:
                    raise
    return sorted(kept), sorted(names - kept)


def _names(stream: IO[bytes]) -> set[str]:
    """Leaves STREAM at the archives."""
    listing = b""
    if os.fstat(stream.fileno()).st_size:
        with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            listing = data[: data.find(b"\0\0", 0, LIMIT) + 1]
    stream.seek(len(listing) + 1)
    return {path.removeprefix("./") for path in os.fsdecode(listing).split("\0") if path}


def _write(archive: tarfile.TarFile, member: tarfile.TarInfo, target: str) -> None:
    os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
    content = archive.extractfile(member)
    assert content
    mode = 0o600 | member.mode & 0o100
    with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        try:
            shutil.copyfileobj(content, file)
        except tarfile.ReadError:
            os.unlink(target)
            raise
