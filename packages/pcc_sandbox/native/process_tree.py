"""The processes of a native box, as the host sees them."""

import os
import signal
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from pcc_common.errors import PccError
from pcc_common.system import children, files, processes
from pcc_sandbox.native import pipes

if TYPE_CHECKING:
    from psutil import Process


def keeper(folder: str) -> int | None:
    """Return the pid of keeper.sh, which leads the process group, if it is alive."""
    pid, _, token = (files.read(f"{folder}/keeper") or b"").decode().partition(" ")
    alive = processes.is_alive(token) if token else False
    if alive is None and pipes.ring(folder):
        raise PccError("this box was made on another machine or container. Run the command there.")
    return int(pid) if alive else None


def members(folder: str) -> list["Process"]:
    """List the box's processes, less the keeper's own group, which holds the lifetime's timer."""
    import psutil

    found = []
    leader = keeper(folder)
    with suppress(psutil.NoSuchProcess):
        candidates = psutil.Process(leader).children(recursive=True) if leader else []
        if sys.platform != "linux":
            candidates = list({*candidates, *_orphans(folder, leader)})
        for process in candidates:
            with suppress(ProcessLookupError):
                if os.getpgid(process.pid) != leader:
                    found.append(process)
    return found


def _orphans(folder: str, leader: int | None) -> list["Process"]:
    """Find the box's processes where no pid namespace holds them: by session, or by their mark.

    Either can miss one. A daemon leaves the session, and macOS hides a system program's variables.
    """
    import psutil

    found, mark = [], os.path.basename(folder)
    for process in psutil.process_iter(["environ"]):
        with suppress(ProcessLookupError, PermissionError):
            is_marked = (process.info["environ"] or {}).get("PCC_BOX") == mark
            if is_marked or os.getsid(process.pid) == leader:
                found.append(process)
    return found


def send(folder: str, number: int) -> None:
    """Signal every process of the box, including those that start meanwhile."""
    import psutil

    done: set[Process] = set()
    for _ in range(100):
        if not (fresh := [process for process in members(folder) if process not in done]):
            return
        for process in fresh:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        done.update(fresh)


def end(folder: str) -> None:
    if sys.platform != "linux":
        send(folder, signal.SIGKILL)
    if leader := keeper(folder):
        children.signal_group(leader, signal.SIGKILL)
    deadline = time.monotonic() + 30
    while pipes.ring(folder):
        if time.monotonic() > deadline:
            raise PccError(f"the processes of the box in {folder} do not end. Try again.")
        time.sleep(0.002)


def load(folder: str) -> tuple[float, int]:
    """Measure CPU, in percent of one core over a tenth of a second, and resident bytes."""
    import psutil

    cpu, memory, everyone = 0.0, 0, members(folder)
    for process in everyone:
        with suppress(psutil.Error):
            process.cpu_percent()
    time.sleep(0.1)
    for process in everyone:
        with suppress(psutil.Error):
            cpu += process.cpu_percent()
            memory += process.memory_info().rss
    return round(cpu, 1), memory
