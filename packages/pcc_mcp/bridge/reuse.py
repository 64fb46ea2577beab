"""Keeping a connection for the next call.

The SDK closes a response as soon as it has the result, just before the stream's end. That closes
the connection too, and each call would pay for a new one and its TLS handshake.
"""

from collections.abc import AsyncIterator
from contextlib import suppress

import anyio
import httpx2

IDLE_SECONDS = 4
"""Many servers close an idle connection after 5, and a call sent just then would be in doubt."""

_END_SECONDS = 0.2


async def read_to_the_end(response: httpx2.Response) -> None:
    """Read a response's whole stream before it is closed, so that its connection can be reused."""
    if response.request.method == "POST" and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Finished(response.stream)


class _Finished(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self.stream = stream
        self.chunks = aiter(stream)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.chunks:
            yield chunk

    async def aclose(self) -> None:
        try:
            with anyio.move_on_after(_END_SECONDS), suppress(httpx2.HTTPError):
                async for _ in self.chunks:
                    pass
        finally:
            await self.stream.aclose()
