"""A program on a terminal of its own, to type at."""

import os
import select
import subprocess
import sys
import termios
import time

# setsid(1) is not on macOS.
_TAKE_TERMINAL = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, *argv, env=None):
        self.screen, inner = os.openpty()
        termios.tcsetwinsize(inner, (40, 400))
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _TAKE_TERMINAL, *map(str, argv)],
            stdin=inner,
            env={**os.environ, "TERM": "xterm", **(env or {})},
        )
        os.close(inner)
        self.unread = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        os.close(self.screen)
        self.process.wait()

    def type(self, keys):
        os.write(self.screen, keys.encode())

    def expect(self, text):
        """Wait for TEXT, and return what came up to it."""
        deadline = time.monotonic() + 60
        while text not in self.unread:
            assert self._read(deadline), f"{text!r} never came after {self.unread!r}"
        before, _, self.unread = self.unread.partition(text)
        return before

    def rest(self):
        """Return all that comes until the program ends."""
        deadline = time.monotonic() + 60
        while self._read(deadline):
            pass
        return self.unread

    def _read(self, deadline):
        ready = select.select([self.screen], [], [], max(deadline - time.monotonic(), 0))[0]
        try:
            more = os.read(self.screen, 65536) if ready else b""
        except OSError:
            more = b""
        if b"\x1b[6n" in more:  # It asks where the cursor is.
            self.type("\x1b[1;1R")
        self.unread += more.decode(errors="replace")
        return more
