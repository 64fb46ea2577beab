"""Sending a box files and archives of our own, where `calls` sends it our stdin."""

import io
import os
import shlex
import tarfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress

from pcc_common.errors import PccError
from pcc_sandbox.boxes import Box
from pcc_sandbox.provider import STDOUT, Channel

_TAIL = 8192
_BATCH = 1 << 20


class Failed(PccError):
    def __init__(self, status: int | None, said: bytes) -> None:
        self.exit_code = status
        self.lines = said.decode(errors="replace").strip().splitlines()
        cause = self.lines[-1] if self.lines else "it gave no reason"
        super().__init__("the box ended." if status is None else f"{cause.rstrip('.')}.")


def pack(contents: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, data in contents.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mtime = len(data), int(time.time())
            entry.mode = 0o755 if data.startswith(b"#!") else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def exchange(
    box: Box, script: str, parcel: Iterable[bytes] = (), sink: Callable[[bytes], object] = len
) -> None:
    """Run SCRIPT, which must succeed, with PARCEL as its input. Its stdout goes to SINK."""
    line = "eval " + shlex.quote(box.environment + script).replace("\n", "'\"$nl\"'")
    said = b""
    with closing(box.driver.shell(box.place)) as channel:
        threading.Thread(target=_feed, args=[channel, line, parcel], daemon=True).start()
        for stream, data in channel.read():
            if stream == STDOUT:
                sink(data)
            else:
                said = (said + data)[-_TAIL:]
        if (status := channel.status()) != 0:
            raise Failed(status, said)


def _feed(channel: Channel, line: str, parcel: Iterable[bytes]) -> None:
    # The parcel may be a file that the caller closes when the script fails.
    with suppress(OSError, ValueError):
        channel.write(os.fsencode(line) + b"\n")
        for data in parcel:
            for start in range(0, len(data), _BATCH):
                channel.write(data[start : start + _BATCH])
    with suppress(OSError):
        channel.end_input()
