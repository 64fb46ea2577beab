"""The lock that a batch's runner holds for as long as it lives."""

from contextlib import suppress

from pcc_common.system import locks

LOCK = "task-runner"


def is_running(batch: str) -> bool:
    with suppress(locks.Busy), locks.hold(LOCK, batch, timeout=0):
        return False
    return True
