"""The one place from which the soak sends signals, and only to what it has started."""

import os
import signal
from contextlib import suppress

import psutil


def kill(pid, *, group=False):
    """Kill this process or a child of it that has not been waited for, or the GROUP that it leads.

    Such a pid cannot have gone to another process.
    """
    _require_one_process(pid)
    if group and pid == os.getpgrp():
        raise ValueError("that is the caller's own group")
    with suppress(ProcessLookupError, psutil.NoSuchProcess):
        if pid == os.getpid() or psutil.Process(pid).ppid() == os.getpid():
            (os.killpg if group else os.kill)(pid, signal.SIGKILL)


def descendant(pid):
    """Return a process that this one started, or None. Its `kill` never reaches a reused pid."""
    _require_one_process(pid)
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if psutil.Process() in process.parents():
            return process
    return None


class OwnGroup:
    """The group that this process made for itself, so that nothing in it is older than it."""

    def __init__(self):
        self.leader = os.getpid()
        _require_one_process(self.leader)
        if os.getpgrp() != self.leader:
            raise ValueError("this process shares its group with whoever started it")

    def kill(self, *, only_leader=False):
        """Kill it from inside. A fork that has left it kills only itself."""
        if os.getpgrp() != self.leader:
            kill(os.getpid())
        with suppress(ProcessLookupError):
            (os.kill if only_leader else os.killpg)(self.leader, signal.SIGKILL)


def _require_one_process(pid):
    if pid <= 1:
        raise ValueError(f"{pid} names init, or many processes")
