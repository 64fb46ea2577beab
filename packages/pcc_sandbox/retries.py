"""Trying again after a rate limit or a fault that may pass."""

import functools
import random
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from pcc_common.system import log
from pcc_sandbox.provider import Unavailable

P = ParamSpec("P")
T = TypeVar("T")

STATUSES = (408, 429, 500, 502, 503, 504)
"""Of HTTP."""
_PAUSES = (0.25, 0.5, 1, 2, 4)
_LONGEST_PAUSE = 60


class TransientError(Unavailable):
    """A fault that is worth another try. AFTER is the service's Retry-After, if it gave one."""

    def __init__(self, message: str, after: object = None) -> None:
        super().__init__(message)
        self.after = int(str(after)) if str(after).isdecimal() else None


class AtCapacity(TransientError):
    """The account has as many boxes as it may. There will be room when one of them ends."""


def retried(function: Callable[P, T]) -> Callable[P, T]:
    """Retry FUNCTION after a `TransientError`, with growing pauses.

    It must be harmless to repeat, even if the service did act before it failed.
    """

    @functools.wraps(function)
    def patiently(*args: P.args, **kwargs: P.kwargs) -> T:
        for usual in _PAUSES:
            try:
                return function(*args, **kwargs)
            except TransientError as fault:
                if (pause := usual if fault.after is None else fault.after) > _LONGEST_PAUSE:
                    raise
                # Not by default: the stderr of `exec` is its command's.
                if log.debugging():
                    log.say(f"trying again: {fault}")
                # The tasks of a batch meet a limit together, and must not come back together.
                time.sleep(pause * random.uniform(1, 1.5))
        return function(*args, **kwargs)

    return patiently


Passing = TransientError
"""Its former name, kept for providers that were written against it."""
