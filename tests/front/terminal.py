"""A program on a terminal of its own, to type at."""

import os
import select
import subprocess
import sys
import time

# setsid(1) is not on macOS.
_TAKE_TERMINAL = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, *argv, env=None):
        self.screen, inner = os.openpty()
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
            ready = select.select([self.screen], [], [], max(deadline - time.monotonic(), 0))[0]
            try:
                more = os.read(self.screen, 65536) if ready else b""
            except OSError:
                more = b""
            assert more, f"{text!r} never came after {self.unread!r}"
            self.unread += more.decode(errors="replace")
        before, _, self.unread = self.unread.partition(text)
        return before
