"""A log that keeps the start and the end of any amount of output."""

import os
import select
import threading
from contextlib import suppress

KEPT_AT_EACH_END = 2 << 20
_TAIL_BYTES, _TAIL_LINES = 4000, 40


class CappedLog:
    """Copies what is written to `pipe` into the file PATH. The end is added by `close`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._source, sink = os.pipe()
        self.pipe = os.fdopen(sink, "wb", buffering=0)
        self._closing = False
        self._copier = threading.Thread(target=self._copy)
        self._copier.start()

    def close(self) -> None:
        self._closing = True
        self.pipe.close()
        self._copier.join()

    def _copy(self) -> None:
        room, end, after_start = KEPT_AT_EACH_END, bytearray(), 0
        while chunk := self._read():
            start, rest = chunk[:room], chunk[room:]
            room -= len(start)
            self._append(start)
            after_start += len(rest)
            end += rest
            del end[:-KEPT_AT_EACH_END]
        if left_out := after_start - len(end):
            self._append(f"\n[pcc: {left_out:,} bytes are left out here]\n".encode())
        self._append(bytes(end))

    def _read(self) -> bytes:
        # A process that could not be ended, such as another user's, may still hold the pipe.
        while not self._closing:
            if select.select([self._source], [], [], 0.2)[0]:
                return os.read(self._source, 1 << 20)
        os.set_blocking(self._source, False)
        with suppress(BlockingIOError):
            return os.read(self._source, 1 << 20)
        return b""

    def _append(self, data: bytes) -> None:
        if data:
            # A full disk must not leave the tests blocked on their output.
            with suppress(OSError), open(self._path, "ab") as file:
                file.write(data)


def tail(path: str) -> str:
    """Return the last lines of the log at PATH."""
    with open(path, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
        return "\n".join(file.read().decode(errors="replace").splitlines()[-_TAIL_LINES:])
