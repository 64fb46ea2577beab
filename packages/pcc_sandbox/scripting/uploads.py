"""Sending a box files and archives of our own."""

import io
import tarfile
import time
from collections.abc import Callable, Iterable, Mapping

from pcc_common.errors import PccError
from pcc_sandbox.provider import STDOUT
from pcc_sandbox.scripting import calls, scripts
from pcc_sandbox.state.boxes import Box

_TAIL = 8192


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
    said = bytearray()

    def take(stream: int, data: bytes) -> None:
        if stream == STDOUT:
            sink(data)
        else:
            said[:] = (said + data)[-_TAIL:]

    if (status := calls.stream(box, scripts.one_line(box.environment + script), take, parcel)) != 0:
        raise Failed(status, bytes(said))
