"""One run of set-up and tests: its commands, its log, and the note by which it is cleaned up."""

import json
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.settings.shared import RETENTION
from pcc_common.system import children, clock, files, locks, processes
from pcc_common.tools import Sibling
from pcc_merge.settings import TEST_TIMEOUT
from pcc_merge.verifying import strays
from pcc_merge.verifying.verdicts import Failed, NoVerdict, TimedOut

_SANDBOX = Sibling("sandbox", used_by=__name__)


class Run:
    """Its commands run in a `keeper`. What one leaves running stays until `close`."""

    def __init__(self, caller: Caller, name: str, *, in_box: bool) -> None:
        self.id = f"land-{os.urandom(6).hex()}"
        """Also the name of its box."""
        self.timeout = caller.config.get(TEST_TIMEOUT)
        files.expire(logs(caller), caller.config.get(RETENTION))
        self.log = f"{logs(caller)}/{name.replace('/', '-')[:100]}-{time.time_ns() // 1000}.log"
        self.is_stopped = False
        self._note = f"{_notes(caller)}/{self.id}"
        self._writing = threading.Lock()
        with open(self.log, "wb"):
            pass
        # A provider's helpers, such as a shared ssh connection, are not the tests' processes.
        reach = "groups" if in_box else "everything"
        argv = [sys.executable, "-P", "-m", f"{__package__}.keeper", self.log, self.id, reach]
        self._keeper = children.start(
            argv, cwd="/", stdin=children.PIPE, place="session", bufsize=0
        )
        with open(self._note, "w") as note:
            json.dump({"keeper": processes.identify(self._keeper.pid), "in_box": in_box}, note)

    def status(self, what: str, command: str, cwd: str, env: Mapping[str, str]) -> int:
        """Run COMMAND and return its status, which is negative for a signal."""
        assert self._keeper.stdin and self._keeper.stdout and self._keeper.stderr
        request = json.dumps({"command": command, "cwd": cwd, "env": dict(env)}).encode() + b"\n"
        with self._writing, suppress(BrokenPipeError, ValueError):
            while request:
                request = request[self._keeper.stdin.write(request) :]
        if not select.select([self._keeper.stdout], [], [], self.timeout or None)[0]:
            raise TimedOut(f"{what} took longer than land.timeout ({clock.span(self.timeout)})")
        answer = self._keeper.stdout.readline()
        if self.is_stopped:
            raise NoVerdict("its tests were stopped.")
        if not answer:
            said = self._keeper.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise NoVerdict(
                f"the process that ran its tests ended: {said or 'killed'}. Land again."
            )
        return int(answer)

    def require(self, what: str, command: str, cwd: str, env: Mapping[str, str]) -> None:
        """Run COMMAND, and raise `Failed` unless it succeeds."""
        if status := self.status(what, command, cwd, env):
            raise failure(what, status)

    def cancel(self) -> None:
        """Have all its processes ended. Any thread may call this."""
        self.is_stopped = True
        self._close_requests()

    def close(self) -> None:
        """Wait until all its processes have ended, and the log is complete."""
        if self._keeper.returncode is not None:
            return
        self._close_requests()
        if children.finish(self._keeper).returncode:
            strays.end(lambda: strays.marked(self.id))
        with suppress(FileNotFoundError):
            os.unlink(self._note)

    def _close_requests(self) -> None:
        assert self._keeper.stdin
        with self._writing:
            self._keeper.stdin.close()


def failure(what: str, status: int) -> Failed:
    return Failed(
        f"{what} " + (f"exited with {status}" if status > 0 else f"died of signal {-status}")
    )


def logs(caller: Caller) -> str:
    return places.folder("logs", "land", locks.file_name(caller.repo.key))


def end_strays(caller: Caller) -> None:
    """End the tests and the boxes of a `land` that was killed. Hold the landing lock."""
    for run_id in os.listdir(_notes(caller)):
        path = f"{_notes(caller)}/{run_id}"
        with suppress(ValueError):  # It was killed while it wrote the note, before anything ran.
            _end_run(caller, run_id, **json.loads(files.read(path) or b""))
        os.unlink(path)


def _end_run(caller: Caller, run_id: str, keeper: str | None, in_box: bool) -> None:
    # The keeper saw its `land` go, and is ending the run by itself.
    deadline = time.monotonic() + 15
    while keeper and processes.is_alive(keeper):
        if time.monotonic() > deadline:
            children.signal_group(processes.pid_of(keeper), signal.SIGKILL)
            break
        time.sleep(0.02)
    strays.end(lambda: strays.marked(run_id))
    if in_box:
        _SANDBOX.ask("kill", run_id, directory=caller.repo.root)


def _notes(caller: Caller) -> str:
    return places.folder("test-runs", locks.file_name(caller.repo.key))
