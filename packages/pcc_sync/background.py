"""One function, run beside the caller. `concurrent.futures` is too slow to import."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    _value: T

    def __init__(self, function: Callable[[], T]) -> None:
        self.error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=[function], daemon=True)
        self._thread.start()

    def _run(self, function: Callable[[], T]) -> None:
        try:
            self._value = function()
        except Exception as error:
            self.error = error

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def result(self) -> T:
        self._thread.join()
        if self.error:
            raise self.error
        return self._value
