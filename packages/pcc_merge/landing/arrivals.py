"""Names and records as they arrive, read in a thread so that they can join a queue at work."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from pcc_common.errors import PccError, explain
from pcc_common.inputs import Item
from pcc_merge import workspace_lookup

_QUIET, _LONGEST_GATHERING = 0.3, 2.0
"""A listing comes line by line. It has ended after so many seconds of quiet, or in all."""


class Arrivals:
    def __init__(self, names: Sequence[str], *, zero: bool) -> None:
        self.have_ended = False
        self._arrived: SimpleQueue[Item | PccError | None] = SimpleQueue()
        if "-" in names:
            threading.Thread(target=self._read, args=(names, zero, sys.stdin), daemon=True).start()
        else:
            self._read(names, zero, None)

    def take(self, *, wait: bool = False, gather: bool = False) -> Iterator[Item | PccError]:
        """Yield what has come. WAIT waits for the first, and GATHER for any that follow closely."""
        timeout, deadline = None if wait else 0.0, None
        with suppress(Empty):
            while not self.have_ended:
                item = self._arrived.get(timeout=timeout)
                if item is None:
                    self.have_ended = True
                    return
                yield item
                deadline = deadline or time.monotonic() + _LONGEST_GATHERING
                timeout = _QUIET if gather and time.monotonic() < deadline else 0.0

    def _read(self, names: Sequence[str], zero: bool, _stdin: object) -> None:
        """Read to the end. Holding _STDIN keeps Python from closing it at exit, in mid-read."""
        try:
            for item in workspace_lookup.items(names, zero=zero):
                self._arrived.put(item)
        except Exception as error:
            self._arrived.put(explain(error))
        self._arrived.put(None)
