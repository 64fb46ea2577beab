"""Bytes over a provider that carries only text: a shell whose output leaves as base64 frames."""

import binascii
import os
from collections.abc import Iterable, Iterator

from pcc_common.errors import PccError
from pcc_sandbox.provider import BOOT, STDERR, STDOUT

# base64 alone would hold output back until its buffer is full. The end mark lets us leave when the
# shell does, though a child still has its streams. It arrives in one frame: it is written at once,
# and each read takes all that the pipe holds. A frame ends its line, for services that send lines.
_SCRIPT = """
    frames() {
      while frame=$(dd bs=1048576 count=1 2>/dev/null | base64) && [ -n "$frame" ]; do
        printf '%s.\\n' "$frame" || exit
      done
    }
    {
      { /bin/sh -c "$1" 3>&-; printf '%s%03d' "$2" $? >&2; printf %s "$2"; } 2>&1 >&3 |
        frames >&2 3>&-
    } 3>&1 | frames
"""


class Armour:
    def __init__(self) -> None:
        self._mark = os.urandom(16).hex()
        self.argv = ["/bin/sh", "-c", _SCRIPT, "pcc-sandbox", BOOT, self._mark]
        self.status: int | None = None

    def unwrap(self, texts: Iterable[tuple[int, str]]) -> Iterator[tuple[int, bytes]]:
        """Decode the frames that `argv` printed into the shell's output.

        Sets `status` if the shell exited.
        """
        unread, status = {STDOUT: "", STDERR: ""}, None
        for stream, text in texts:
            if stream not in unread:
                continue
            *frames, unread[stream] = (unread[stream] + text).split(".")
            for frame in frames:
                data, ended, rest = _decoded(frame).partition(self._mark.encode())
                if data:
                    yield stream, data
                if ended:
                    status = int(rest[:3]) if rest[:3].isdigit() and stream == STDERR else status
                    del unread[stream]
                    break
            if not unread:
                self.status = status
                return


def _decoded(frame: str) -> bytes:
    try:
        return binascii.a2b_base64(frame)
    except ValueError:
        raise PccError("the box garbled its output. It needs sh, dd and base64.") from None
