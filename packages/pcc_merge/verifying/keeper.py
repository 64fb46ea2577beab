"""The process that runs the commands of one test run, and ends all that they started.

It reads a JSON request a line, and answers each with the command's status. When its stdin closes,
as it does when `land` is killed too, it ends every process of the run and completes the log.

Usage: keeper LOG RUN_ID everything|groups
"""

import json
import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from pcc_common.system import children, processes, user_commands
from pcc_merge.verifying import strays
from pcc_merge.verifying.capped_log import CappedLog


class Keeper:
    def __init__(self, log: str, run_id: str, *, ends_everything: bool) -> None:
        self._log, self._run_id = CappedLog(log), run_id
        self._ends_everything = ends_everything
        self._adopts = ends_everything and strays.adopt_orphans()
        self._started: list[user_commands.Running] = []
        self._seen: dict[int, str] = {}
        """Where orphans cannot be adopted: each descendant that was noticed, with its token."""

    def serve(self, requests: "queue.Queue[dict[str, Any] | None]") -> None:
        try:
            while True:
                try:
                    request = requests.get(timeout=0.05 if self._adopts else 0.25)
                except queue.Empty:
                    self._watch()
                    continue
                if request is None:
                    return
                self._start(**request)
        finally:
            self._end()

    def _start(self, command: str, cwd: str, env: dict[str, str]) -> None:
        env = env | {strays.MARK: self._run_id} if self._ends_everything else env
        running = user_commands.Running(
            command, cwd=cwd, env=env, output=self._log.pipe, own_session=True
        )
        self._started.append(running)
        threading.Thread(target=_report, args=[running], daemon=True).start()

    def _watch(self) -> None:
        if self._adopts:
            self._reap()
        elif self._ends_everything:
            for pid in strays.descendants() - self._seen.keys():
                with suppress(PermissionError):
                    self._seen[pid] = processes.identify(pid) or ""

    def _reap(self) -> bool:
        """Collect the orphans that have exited, and return whether any child is left.

        To a test that waits for its daemon to go, one that nobody has collected is still there.
        """
        if sys.platform == "linux":
            ours = {running.pid for running in self._started}
            try:
                while done := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    if done.si_pid in ours:
                        time.sleep(0.001)  # `sh` is about to collect it.
                        break
                    os.waitpid(done.si_pid, 0)
            except ChildProcessError:
                return False
        return True

    def _left(self) -> set[int]:
        if self._adopts:
            return strays.descendants() if self._reap() else set()
        self._watch()
        marked = strays.marked(self._run_id, {running.pid for running in self._started})
        seen = (pid for pid, token in self._seen.items() if token and processes.is_alive(token))
        return {pid for pid in (*marked, *seen) if processes.identify(pid)}

    def _end(self) -> None:
        try:
            if self._ends_everything:
                strays.end(self._left)
            elif self._started and self._started[-1].wait(0) is None:
                self._started[-1].end(grace=children.GRACE)
        finally:
            self._log.close()


def _report(running: user_commands.Running) -> None:
    with suppress(BrokenPipeError):
        os.write(1, f"{running.wait()}\n".encode())


def main(log: str, run_id: str, reach: str) -> None:
    import sh  # noqa: F401  It loads while `land` is still checking the commit out.

    requests: queue.Queue[dict[str, Any] | None] = queue.Queue()

    def read() -> None:
        with suppress(ValueError), open(0, "rb", closefd=False) as lines:
            for line in lines:
                requests.put(json.loads(line))
        requests.put(None)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=read, daemon=True).start()
    Keeper(log, run_id, ends_everything=reach == "everything").serve(requests)


if __name__ == "__main__":
    main(*sys.argv[1:])
