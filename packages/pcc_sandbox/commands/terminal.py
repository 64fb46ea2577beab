"""A person's shell in a box. Only bytes cross the wall, so the box makes a terminal of its own."""

import os
import shlex
import signal
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue

from pcc_common.errors import PccError
from pcc_common.state.store import Store
from pcc_sandbox.commands import running
from pcc_sandbox.scripting import calls, scripts
from pcc_sandbox.scripting.scripts import Command
from pcc_sandbox.state.boxes import Box

_SHELL = 'export SHELL="$(command -v bash || command -v sh)"; '
# macOS has a `script` of another syntax, and busybox's hides the shell's status.
# Ignored signals are inherited: Python ignores some, and a box made in the background, Ctrl-C.
_WITH_TERMINAL = """
if python3 -I -c 'import pty' 2>/dev/null </dev/null; then
  exec python3 -I -c 'import os, pty, signal, sys
for name in "INT", "QUIT", "HUP", "PIPE", "XFSZ":
    signal.signal(getattr(signal, "SIG" + name), signal.SIG_DFL)
status = pty.spawn(["/bin/sh", "-c", sys.argv[1]])
sys.exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status))' "$1"
fi
for flags in -qec -qc; do
  script "$flags" : /dev/null </dev/null >/dev/null 2>&1 && exec script "$flags" "$1" /dev/null
done
exit 1
"""
_CAN_MAKE_ONE = "python3 -I -c 'import pty; pty.openpty()' || script -qc : /dev/null"


def attend(db: Store, box: Box, cwd: str) -> int:
    """Give the person an interactive shell in BOX, and return its status.

    Nothing is logged: they may be there to type a password.
    """
    if not os.isatty(0):
        return running.in_front(db, box, _command(_SHELL + 'exec "$SHELL"', cwd), None)
    if _quietly(box, _CAN_MAKE_ONE) != 0:
        return running.in_front(db, box, _command(_SHELL + 'exec "$SHELL" -i', cwd), None)
    note = shlex.quote(f"{box.place.home}/.pcc-steps/terminal-{os.urandom(6).hex()}")
    inner = f'tty >{note}; stty {_size()}; exec "$SHELL" -i'
    command = _command(_SHELL + _WITH_TERMINAL, cwd, inner)

    resized: SimpleQueue[None] = SimpleQueue()  # Unlike an Event, it is safe in a signal handler.
    threading.Thread(target=_pass_sizes_on, args=[box, note, resized], daemon=True).start()
    signal.signal(signal.SIGWINCH, lambda *_: resized.put(None))
    with _raw():
        return running.in_front(db, box, command, None)


def _pass_sizes_on(box: Box, note: str, resized: SimpleQueue[None]) -> None:
    """Send the terminal's new sizes to the box, one at a time.

    A drag brings dozens, and an earlier size must not arrive last.
    """
    while True:
        resized.get()
        while not resized.empty():
            resized.get()
        _quietly(box, f'stty {_size()} <"$(cat {note})"')


def _command(script: str, cwd: str, *operands: str) -> Command:
    variables = {"TERM": os.environ.get("TERM") or "dumb"}
    return Command(["/bin/sh", "-c", script, "sh", *operands], cwd, variables, [], None)


def _quietly(box: Box, script: str) -> int | None:
    line = scripts.in_front(box, f"unlogged-{os.urandom(6).hex()}", _command(script, "/"))
    with suppress(PccError):
        return calls.stream(box, line, lambda _stream, _data: None)
    return None


def _size() -> str:
    columns, rows = os.get_terminal_size(0)
    return f"rows {rows} cols {columns}"


@contextmanager
def _raw() -> Iterator[None]:
    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, before)
