"""Telling the server that the conversation is still open, and when it closes."""

from contextlib import suppress

import anyio
import httpx2
from anyio.abc import TaskGroup
from mcp.client.oauth import OAuthError

from pcc_common.errors import PccError
from pcc_mcp.bridge.endpoint import Endpoint

BEAT_SECONDS = 60.0
_LEAVE_SECONDS = 3


class Heartbeat:
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        self.endpoint = endpoint
        self.http = http
        self._beating: anyio.CancelScope | None = None

    def begin(self, tasks: TaskGroup) -> None:
        if not self._beating:
            self._beating = anyio.CancelScope()
            tasks.start_soon(self._beat, self._beating)

    async def leave(self) -> None:
        if self._beating:
            self._beating.cancel()
        with anyio.move_on_after(_LEAVE_SECONDS, shield=True):
            await self._report("leave")

    async def _beat(self, beating: anyio.CancelScope) -> None:
        with beating:
            while True:
                with anyio.move_on_after(BEAT_SECONDS):
                    await self._report("heartbeat")
                    await anyio.sleep_forever()

    async def _report(self, word: str) -> None:
        with suppress(httpx2.HTTPError, OAuthError, OSError, PccError):
            await self.http.post(self.endpoint.about_agent(word))
