"""The sign-in that all conversations with one endpoint share."""

import hashlib
import os
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import partial

import anyio
import httpx2
from mcp.client import oauth
from mcp.client.oauth import AuthorizationRequiredError, Challenge, OAuthError, Tokens

from pcc_common import places
from pcc_common.system import files, locks
from pcc_mcp.bridge import clients
from pcc_mcp.bridge.endpoint import KEY_VARIABLE, Endpoint


class TokenFile:
    def __init__(self, url: str) -> None:
        self.url = url
        name = hashlib.sha256(url.encode()).hexdigest()[:32]
        self.path = os.path.join(places.folder("bridge"), f"{name}.json")

    def read(self) -> Tokens | None:
        try:
            return Tokens.model_validate_json(files.read(self.path) or b"")
        except ValueError:
            return None

    async def save(self, tokens: Tokens) -> None:
        async with self._locked():
            self._write(tokens)

    async def access_token(self, rejected: str | None = None) -> str | None:
        """Return a token that is worth sending, refreshed if need be, or None if it takes a sign-
        in.
        """
        if (tokens := self.read()) and _needs_refresh(tokens, rejected):
            async with self._locked():
                if (tokens := self.read()) and _needs_refresh(tokens, rejected):
                    with anyio.CancelScope(shield=True):
                        tokens = await self._refresh(tokens)
        if tokens and not tokens.expired and tokens.access_token != rejected:
            return tokens.access_token
        return None

    async def _refresh(self, tokens: Tokens) -> Tokens:
        if not tokens.refresh_token:
            return tokens
        # It is off the disk before it is on the wire, so not even a crash can get it sent twice.
        spent = tokens.model_copy(update={"refresh_token": None})
        self._write(spent)
        events: list[str] = []

        async def trace(event: str, _details: object) -> None:
            events.append(event)

        async def watch(request: httpx2.Request) -> None:
            request.extensions["trace"] = trace

        client = partial(clients.make, event_hooks={"request": [watch]})
        context = oauth.StepContext(server_url=self.url, http_client_factory=client)
        try:
            fresh = await oauth.OAuthSteps().refresh(context, tokens)
        except OAuthError:
            if not events or not all(event.startswith("connection.") for event in events):
                return spent
            self._write(tokens)  # It never got as far as a request: the laptop is offline.
            raise
        self._write(fresh)
        return fresh

    def _write(self, tokens: Tokens) -> None:
        files.replace(self.path, tokens.model_dump_json().encode(), mode=0o600)

    @contextmanager
    def try_lock(self, purpose: str) -> Iterator[bool]:
        """Take the lock if it is free, and yield whether it was.

        Waiting here would stall every call.
        """
        with ExitStack() as held:
            try:
                held.callback(os.close, locks.acquire(f"{self.path}.{purpose}", timeout=0))
                is_held = True
            except locks.Busy:
                is_held = False
            yield is_held

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[None]:
        while True:
            with self.try_lock("lock") as is_held:
                if is_held:
                    yield
                    return
            await anyio.sleep(0.02)


def _needs_refresh(tokens: Tokens, rejected: str | None) -> bool:
    return tokens.expires_soon or tokens.access_token == rejected


class Bearer(httpx2.Auth):
    """Adds the access token to each request.

    One that got a 401 did not run, so it may be sent again with a newer token.
    """

    def __init__(self, endpoint: Endpoint, saved: TokenFile) -> None:
        self.key = endpoint.key
        self.saved = saved

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        token = self.key or await self.saved.access_token()
        response = yield _signed(request, token)
        if response.status_code != 401:
            return
        if self.key:
            raise KeyRefused(f"the server refused the key. Put a valid one in {KEY_VARIABLE}")
        await response.aread()
        if token and (token := await self.saved.access_token(rejected=token)):
            response = yield _signed(request, token)
        if response.status_code == 401:
            required = AuthorizationRequiredError()
            required.challenge = Challenge.from_response(response, self.saved.url)
            raise required


class KeyRefused(OAuthError):
    """The server refused the API key.

    As an OAuthError, it fails its request and leaves the SDK's transport open.
    """


def _signed(request: httpx2.Request, token: str | None) -> httpx2.Request:
    if token:
        request.headers["Authorization"] = f"Bearer {token}"
    return request
