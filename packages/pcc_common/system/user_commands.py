"""Running the shell commands that the user configured, on the `sh` library.

They follow the signal policy in `children`. `sh` is slow to load and to call, so it is never used
for git, and never imported by a hook.
"""

import os
import signal
import stat
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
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
        # sh refuses to be told this of an output that is a terminal already.
        no_terminal: dict[str, Any] = {} if output.isatty() else {"_tty_out": False}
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
                _new_session=own_session,
                _preexec_fn=_reset_signals,
                _ok_code=_ANY_STATUS,
                _bg=True,
                _bg_exc=False,
                **no_terminal,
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
    with _through_a_file(output) as file:
        running = Running(command, cwd=cwd, env=env, output=file)
        try:
            status = running.wait()
        except BaseException:
            running.end()
            raise
    assert status is not None
    return status


@contextmanager
def _through_a_file(output: IO[Any]) -> Iterator[IO[Any]]:
    """Yield a file that is copied to OUTPUT if that is a pipe, else OUTPUT itself.

    Whoever reads a pipe waits for every background job that has inherited it.
    """
    mode = os.fstat(output.fileno()).st_mode
    if not stat.S_ISFIFO(mode) and not stat.S_ISSOCK(mode):
        yield output
        return
    ended = threading.Event()

    def copy() -> None:
        offset, is_last = 0, False
        while not is_last:
            is_last = ended.wait(0.1)
            size = os.fstat(file.fileno()).st_size
            with suppress(OSError):
                while offset < size and (chunk := os.pread(file.fileno(), 1 << 16, offset)):
                    offset += os.write(output.fileno(), chunk)

    with tempfile.TemporaryFile("a+b") as file:
        copier = threading.Thread(target=copy)
        copier.start()
        try:
            yield file
        finally:
            ended.set()
            copier.join()


def _reset_signals() -> None:
    """Restore the signals that `sh` and Python ignore, and those that a launcher blocks."""
    for number in (signal.SIGHUP, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
