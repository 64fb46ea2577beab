"""Telling the server that the conversation is still open, and when it closes."""

from contextlib import suppress
from urllib.parse import quote

import anyio
import httpx2
from mcp.client.oauth import OAuthError

from pcc_common.errors import PccError
from pcc_mcp.bridge.connection import Connection

BEAT_SECONDS = 60.0
_LEAVE_SECONDS = 3


class Heartbeat:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.first_call = anyio.Event()
        self._beating = anyio.CancelScope()

    async def beat(self) -> None:
        with self._beating:
            await self.first_call.wait()
            while True:
                with anyio.move_on_after(BEAT_SECONDS):
                    await self._report("heartbeat")
                    await anyio.sleep_forever()

    async def leave(self) -> None:
        self._beating.cancel()
        with anyio.move_on_after(_LEAVE_SECONDS, shield=True):
            await self._report("leave")

    async def _report(self, word: str) -> None:
        endpoint = self.connection.endpoint
        if self.connection.tools and not self.connection.needs_sign_in:
            with suppress(httpx2.HTTPError, OAuthError, OSError, PccError):
                await self.connection.http.post(
                    f"{endpoint.api}/v1/agents/{quote(endpoint.agent, safe='')}/{word}"
                )
