"""Reaching a native box. Only named pipes cross its wall: never our terminal, and no socket."""

import errno
import os
import select

from pcc_common.errors import PccError
from pcc_sandbox.channels.pipes import Pipes

_ENDED = "the box has just ended. See `pcc sandbox list --all`."
_NAMES = ("in", "out", "err", "status")


def ring(folder: str, message: bytes = b"") -> bool:
    """Write to the box's first process. Returns False if the box is not running."""
    try:
        door = os.open(f"{folder}/door", os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        if error.errno in (errno.ENXIO, errno.ENOENT, errno.ENOTDIR):
            return False
        raise
    try:
        os.write(door, message)
    except BrokenPipeError:
        return False
    finally:
        os.close(door)
    return True


def _open(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW)


class PipeChannel(Pipes):
    def __init__(self, folder: str) -> None:
        try:
            self._connect(folder)
        except FileNotFoundError:  # A `kill` is deleting the box's folder.
            raise PccError(_ENDED) from None

    def _connect(self, folder: str) -> None:
        name = os.urandom(8).hex()
        call = f"{folder}/run/{name}"
        os.mkdir(call)
        os.chmod(call, 0o755)
        paths = [f"{call}/{pipe}" for pipe in _NAMES]
        # Holding both ends until the box has its own keeps either side from blocking in open.
        held = []
        try:
            for path in paths:
                os.mkfifo(path)
                held.append(_open(path, os.O_RDWR))
                os.fchmod(held[-1], 0o666)
            stdin = _open(paths[0], os.O_WRONLY)
            out, err, self._status = (_open(path, os.O_RDONLY) for path in paths[1:])
            super().__init__(stdin, out, err, self._status)
            answers = ring(folder, f"{name}\n".encode())
            while answers and not select.select([self._status], [], [], 0.05)[0]:
                answers = ring(folder)
            if not answers:
                self.close()
                raise PccError(_ENDED)
            os.read(self._status, 1)
        finally:
            for path, descriptor in zip(paths, held, strict=False):
                os.close(descriptor)
                os.unlink(path)
            os.rmdir(call)

    def has_exited(self) -> bool:
        return bool(select.select([self._status], [], [], 0)[0])

    def status(self) -> int | None:
        said = os.read(self._status, 8).strip()
        return int(said) if said.isdigit() else None
