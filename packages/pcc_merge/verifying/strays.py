"""Finding and ending every process that a run of tests started, however it detached."""

import os
import signal
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress

MARK = "PCC_TEST_RUN"
"""A variable that holds the run's id in every process of a run."""
_GRACE, _PATIENCE = 2.0, 10.0
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> bool:
    """Become the parent of each descendant that loses its own. Only Linux can do that."""
    import ctypes

    is_linux = sys.platform == "linux"
    return is_linux and not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants() -> set[int]:
    import psutil

    return {child.pid for child in psutil.Process().children(recursive=True)}


def marked(run_id: str, sessions: Collection[int] = ()) -> set[int]:
    """Return the processes that carry the run's mark, or are in one of its SESSIONS."""
    import psutil

    found = set()
    for pid in set(psutil.pids()) - {0, os.getpid()}:
        with suppress(psutil.Error, OSError):
            # macOS hides the environment of its own programs, but not their session.
            if os.getsid(pid) in sessions or psutil.Process(pid).environ().get(MARK) == run_id:
                found.add(pid)
    return found


def end(find: Callable[[], set[int]]) -> None:
    """End what FIND returns until it returns nothing: SIGTERM once, and later SIGKILL."""
    began, asked = time.monotonic(), set[int]()
    while (found := find()) and (waited := time.monotonic() - began) < _PATIENCE:
        for pid in found if waited > _GRACE else found - asked:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL if waited > _GRACE else signal.SIGTERM)
        asked |= found
        time.sleep(0.02)
