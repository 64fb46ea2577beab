"""Running the test command."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.settings.shared import RETENTION
from pcc_common.state import sessions
from pcc_common.system import clock, files, locks, log, processes
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_merge.settings import TEST_TIMEOUT

_TAIL_BYTES, _TAIL_LINES = 4000, 40


class Verdict(NamedTuple):
    log: str
    failure: str | None = None
    output: str | None = None


def run(caller: Caller, checkout: Checkout, command: str, name: str) -> Verdict:
    timeout = caller.config.get(TEST_TIMEOUT)
    path = _new_log(caller, name)
    env = {k: v for k, v in git.neutral_environment().items() if k != sessions.ID_VARIABLE}
    argv = ["/bin/sh", "-c", command]
    log.command(argv)
    with open(path, "wb") as output:
        # No stdin: it may hold the names that are still to be landed.
        child = subprocess.Popen(
            argv,
            cwd=checkout.path,
            env=env | {"PWD": checkout.path},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        files.replace(_runner_note(caller), (processes.identify(child.pid) or "").encode())
        status = child.wait(timeout or None)
        failure = f"exited with {status}" if status > 0 else f"died of signal {-status}"
    except subprocess.TimeoutExpired:
        status, failure = 1, f"took longer than land.timeout ({clock.span(timeout)})"
    finally:
        _end_group(child.pid)
        child.wait()
    return Verdict(path, failure, _tail(path)) if status else Verdict(path)


def end_stray(caller: Caller) -> None:
    """The tests of a `land` that was killed would go on writing where the next ones run."""
    token = (files.read(_runner_note(caller)) or b"").decode()
    if token and processes.is_alive(token):
        _end_group(int(token.split("|")[3]))


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _runner_note(caller: Caller) -> str:
    return os.path.join(_logs(caller), "runner")


def _logs(caller: Caller) -> str:
    return places.folder("logs", "land", locks.file_name(caller.repo.key))


def _new_log(caller: Caller, name: str) -> str:
    expired = time.time() - caller.config.get(RETENTION)
    for old in os.scandir(_logs(caller)):
        if old.stat().st_mtime < expired:
            os.unlink(old.path)
    return os.path.join(_logs(caller), f"{name.replace('/', '-')}-{time.time_ns() // 1000}.log")


def _tail(path: str) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
        return "\n".join(file.read().decode(errors="replace").splitlines()[-_TAIL_LINES:])
