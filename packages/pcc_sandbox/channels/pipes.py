"""A shell's three streams as pipes: most of a `Channel`."""

import io
import os
import select
from abc import ABC, abstractmethod
from collections.abc import Iterator

from pcc_sandbox.provider import STDERR, STDOUT

_MORE_THAN_A_PIPE_HOLDS = 1 << 20
_NAP = 0.25


class Pipes(ABC):
    def __init__(self, stdin: int, stdout: int, stderr: int, *alarms: int) -> None:
        """Take over the descriptors. Any of ALARMS becomes readable when the shell exits."""
        self._input = io.FileIO(stdin, "w")
        self._outputs = {stdout: STDOUT, stderr: STDERR}
        self._alarms = alarms

    @abstractmethod
    def has_exited(self) -> bool: ...

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._input.write(rest) :]
            except ValueError:
                raise BrokenPipeError from None

    def end_input(self) -> None:
        self._input.close()

    def read(self) -> Iterator[tuple[int, bytes]]:
        streams, exited = dict(self._outputs), False
        while streams and not exited:
            # Not poll or kqueue: on macOS they miss the end of a named pipe.
            select.select([*self._alarms, *streams], [], [], None if self._alarms else _NAP)
            # Then one more read gets all that it wrote. What it left running may never stop.
            exited = self.has_exited()
            for pipe in select.select([*streams], [], [], 0)[0]:
                if data := os.read(pipe, _MORE_THAN_A_PIPE_HOLDS):
                    yield streams[pipe], data
                else:
                    del streams[pipe]

    def close(self) -> None:
        self._input.close()
        descriptors, self._outputs, self._alarms = (*self._outputs, *self._alarms), {}, ()
        for descriptor in descriptors:
            os.close(descriptor)
