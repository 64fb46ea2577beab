"""Running the shell commands that the user configured, on the `sh` library.

They follow the signal policy in `children`. `sh` is slow to load and to call, so it is never used
for git, and never imported by a hook.
"""

import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

from pcc_common.system import children, log

_ANY_STATUS = list(range(-signal.NSIG, 256))


class Running:
    """A user's command that has been started, with no stdin and both streams sent to OUTPUT.

    In its own session it has no terminal, and `end` reaches all that it started. Otherwise it
    shares our terminal and its Ctrl-C.
    """

    def __init__(
        self,
        command: str,
        *,
        cwd: str,
        env: Mapping[str, str],
        output: IO[Any],
        own_session: bool = False,
    ) -> None:
        import sh

        log.command(["/bin/sh", "-c", command])
        self._own_session = own_session
        # Given real files, sh reads no pipe, so a background job cannot keep us waiting.
        with open(os.devnull, "rb") as nothing:
            self._process = sh.Command("/bin/sh")(
                "-c",
                command,
                _cwd=cwd,
                _env={**env, "PWD": cwd},
                _in=nothing,
                _out=output,
                _err_to_out=True,
                _tty_out=False,
                _new_session=own_session,
                _preexec_fn=_reset_signals,
                _ok_code=_ANY_STATUS,
                _bg=True,
                _bg_exc=False,
            )
        self.pid: int = self._process.pid

    def wait(self, timeout: float | None = None) -> int | None:
        """Return its status, negative for a signal, or None if it still runs after TIMEOUT."""
        import sh

        try:
            return int(self._process.wait(timeout).exit_code)
        except sh.TimeoutException:
            return None

    def end(self, *, grace: float = children.GRACE) -> None:
        """End it as `children.end` would, and with it what it left running in its group."""
        self._send(signal.SIGTERM)
        self.wait(grace)
        self._send(signal.SIGKILL)
        self.wait()

    def _send(self, number: signal.Signals) -> None:
        if self._own_session:
            children.signal_group(self.pid, number)
        elif self._process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def run(command: str, *, cwd: str, env: Mapping[str, str], output: IO[Any]) -> int:
    """Run COMMAND to its end in our own process group, and return its status."""
    running = Running(command, cwd=cwd, env=env, output=output)
    try:
        status = running.wait()
    except BaseException:
        running.end()
        raise
    assert status is not None
    return status


def _reset_signals() -> None:
    """Undo what is not the command's business: sh ignores SIGHUP, and a launcher blocks signals."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
