"""Calling an asynchronous SDK from any thread, in a way that a signal can break off."""

import threading
from collections.abc import AsyncIterator, Awaitable, Iterator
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


@cache
def _loop() -> "AbstractEventLoop":
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
