"""Whether a process still runs. A pid alone does not tell: pids are used again."""

import os
import sys
from collections.abc import Iterator
from functools import cache

from pcc_common.system import files


def identify(pid: int) -> str | None:
    """A token for the process that has PID now, or None if none has."""
    started = _started(pid)
    return None if started is None else "|".join((*_world(), str(pid), started))


def myself() -> str:
    token = identify(os.getpid())
    assert token is not None
    return token


def pid_of(token: str) -> int:
    return int(token.split("|")[3])


def is_alive(token: str) -> bool | None:
    """Whether the process still runs, or None if it cannot be seen from here.

    What is unknown must never be cleaned up.
    """
    machine, boot, namespace, pid, started = token.split("|")
    my_machine, my_boot, my_namespace = _world()
    if machine != my_machine:
        return None
    if boot != my_boot:
        return False
    if namespace != my_namespace:
        return None
    try:
        return _started(int(pid)) == started
    except PermissionError:
        return None


def directories() -> Iterator[tuple[int, str]]:
    """Yield the pid and the working directory of each process that we may look at."""
    if sys.platform == "linux":  # psutil is slow to load.
        for entry in filter(str.isdecimal, os.listdir("/proc")):
            try:
                yield int(entry), os.readlink(f"/proc/{entry}/cwd")
            except OSError:
                continue
    else:
        import psutil

        yield from ((p.pid, p.info["cwd"] or "") for p in psutil.process_iter(["cwd"]))


@cache
def _world() -> tuple[str, str, str]:
    """The machine, boot and pid namespace in which a pid has its meaning."""
    if sys.platform != "linux":
        # A Mac's host name changes with the network, and its start times are wall-clock times.
        return sys.platform, "", ""
    machine = (files.read("/etc/machine-id") or b"").decode().strip()
    boot = (files.read("/proc/sys/kernel/random/boot_id") or b"").decode().strip()
    return f"{os.uname().nodename}/{machine}", boot, os.readlink("/proc/self/ns/pid")


def _started(pid: int) -> str | None:
    if sys.platform != "linux":
        return _started_by_psutil(pid)
    # Loading psutil takes longer than a whole hook may.
    try:
        stat = files.read(f"/proc/{pid}/stat")
    except ProcessLookupError:
        return None
    if not stat:
        return None
    fields = stat.rpartition(b")")[2].split()
    return None if fields[0] in (b"Z", b"X") else fields[19].decode()


def _started_by_psutil(pid: int) -> str | None:
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # On macOS `create_time` moves once the clock has been set. What psutil compares does not.
        return str(getattr(process, "_ident", (pid, None))[1] or process.create_time())
    except psutil.NoSuchProcess:
        return None
    except psutil.AccessDenied as error:
        raise PermissionError(str(error)) from error
