"""Waiting on an SDK, from any thread, in a way that a signal can break off."""

import queue
import threading
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")


def done(call: Awaitable[T]) -> T:
    import asyncio

    async def awaited() -> T:
        return await call

    future = asyncio.run_coroutine_threadsafe(awaited(), _loop())
    try:
        return future.result()
    finally:
        future.cancel()


def each(items: AsyncIterator[T]) -> Iterator[T]:
    while (item := done(anext(items, None))) is not None:
        yield item


def interruptibly(items: Iterator[T]) -> Iterator[T]:
    """Yield ITEMS so that a signal can interrupt the wait.

    Python's signal handlers do not run while an iterator waits in native code.
    """
    wanted = threading.Semaphore(0)
    got: queue.SimpleQueue[T | Exception] = queue.SimpleQueue()

    def fetch() -> None:
        try:
            while wanted.acquire():
                got.put(next(items))
        except Exception as error:
            got.put(error)

    def take() -> T | Exception:
        wanted.release()
        while True:
            # In turns, because another thread may be the one that the signal wakes.
            with suppress(queue.Empty):
                return got.get(timeout=0.2)

    threading.Thread(target=fetch, daemon=True).start()
    while not isinstance(item := take(), Exception):
        yield item
    if not isinstance(item, StopIteration):
        raise item


@cache
def _loop() -> "AbstractEventLoop":
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
