"""Running the agent as a child that nobody can tell from a direct launch."""

import errno
import os
import signal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, NoReturn

from pcc_common import agents
from pcc_common.errors import PccError, explain
from pcc_common.system import log

OUR_FAILURE, CANNOT_RUN, NOT_FOUND = 125, 126, 127

_KEYBOARD = {signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP}
_RELAYED = _KEYBOARD | {signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
_WATCHED = _RELAYED | {signal.SIGCHLD, signal.SIGCONT}


class Command(NamedTuple):
    path: str
    argv: list[str]
    agent: str | None = None
    """The name of the agent, if it is one that pcc knows."""

    def variables(self, directory: str) -> Mapping[str, str]:
        """Return what the agent needs for its hooks in DIRECTORY. It starts even if that fails."""
        try:
            return agents.in_terminal(self.agent).variables(directory) if self.agent else {}
        except (PccError, OSError) as error:
            log.say(f"{explain(error)} {self.agent} starts without pcc's hooks.")
            return {}


def find(argv: list[str], directory: str) -> Command:
    """Look the program up as a shell would, before anything is made for it."""
    name = argv[0]
    folders = [""] if "/" in name else os.get_exec_path()
    paths = [os.path.join(directory, folder, name) for folder in folders]
    if found := next((p for p in paths if os.path.isfile(p) and os.access(p, os.X_OK)), None):
        return Command(found, argv)
    if name and any(map(os.path.exists, paths)):
        log.say(f"{name} is not executable. Check its mode.")
        sys.exit(CANNOT_RUN)
    log.say(f"{name}: command not found. Install it, or put it on PATH.")
    sys.exit(NOT_FOUND)


def become(command: Command, directory: str, env: Mapping[str, str]) -> NoReturn:
    # Python ignores these two, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.chdir(directory)
        try:
            os.execve(command.path, command.argv, env)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            os.execve("/bin/sh", ["sh", command.path, *command.argv[1:]], env)
    except OSError as error:
        log.say(f"cannot run {command.argv[0]}: {error.strerror}.")
        os._exit(CANNOT_RUN)


def start(
    command: Command, directory: str, env: Mapping[str, str], enrol: Callable[[int], None]
) -> int:
    """Start the agent, but only once ENROL has recorded its pid. Returns that pid."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _WATCHED)
    gate, opener = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.close(opener)
            if os.read(gate, 1):
                if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                    signal.signal(signal.SIGINT, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                become(command, directory, env)
        finally:
            os._exit(OUR_FAILURE)
    # A signal that is ignored by default may be dropped even while it is blocked.
    for number in (signal.SIGCHLD, signal.SIGCONT):
        signal.signal(number, lambda *_: None)
    try:
        enrol(pid)
        os.write(opener, b"!")
    finally:
        os.close(opener)
        os.close(gate)
    return pid


def wait(pid: int) -> int:
    """Relay signals and stops until the agent ends. Returns its status, or minus its signal."""
    stopped = False
    while True:
        number, from_terminal = _next_signal()
        if number in _RELAYED and not from_terminal:
            os.kill(pid, number)
        while (change := os.waitpid(pid, os.WNOHANG | os.WUNTRACED | os.WCONTINUED))[0]:
            if not os.WIFSTOPPED(change[1]) and not os.WIFCONTINUED(change[1]):
                return os.waitstatus_to_exitcode(change[1])
            stopped = os.WIFSTOPPED(change[1])
        if stopped and number == signal.SIGCONT:
            os.kill(pid, signal.SIGCONT)
        elif stopped and _has_terminal():
            # The shell waits for us, not for the agent: it must see us stop to take the terminal.
            _raise_with_default_action(signal.SIGTSTP)
            os.kill(pid, signal.SIGCONT)
            stopped = False


def leave(status: int) -> NoReturn:
    """End as the agent did: a shell tells a death by Ctrl-C from an exit with 130."""
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _raise_with_default_action(-status)
    os._exit(status if status >= 0 else 128 - status)


def _next_signal() -> tuple[int, bool]:
    """Return the next signal, and whether the terminal has sent it to the agent as well."""
    if sys.platform == "linux":
        info = signal.sigwaitinfo(_WATCHED)
        return info.si_signo, info.si_pid == 0 and info.si_signo in _KEYBOARD
    number = signal.sigwait(_WATCHED)
    return number, number in _KEYBOARD and _has_terminal()


def _raise_with_default_action(number: int) -> None:
    with suppress(OSError):  # SIGKILL has no handler to reset.
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    signal.pthread_sigmask(signal.SIG_BLOCK, {number})


def _has_terminal() -> bool:
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return True
