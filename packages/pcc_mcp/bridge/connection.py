"""The MCP session with the remote server: made when needed, and made again when it is lost."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urlsplit

import anyio
import httpx2
from anyio.abc import TaskGroup, TaskStatus
from mcp import ClientSession, MCPError, types
from mcp.client.oauth import AuthorizationRequiredError, Challenge, OAuthError
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from pcc_common import __version__, errors
from pcc_common.errors import PccError
from pcc_common.system import log
from pcc_mcp.bridge import clients, reuse, sign_in
from pcc_mcp.bridge.endpoint import Endpoint
from pcc_mcp.bridge.tokens import Bearer, TokenFile

CONNECT_TOOL = "parallelsandbox_connect"
CONNECT_SECONDS = 15

_LARGEST_MESSAGE = 64 << 20
_MOST_PAGES = 100
_CLOSE_SECONDS = 2


class Connection:
    tasks: TaskGroup
    """In which its sessions and sign-ins run. It must be set before the first use."""

    def __init__(self, endpoint: Endpoint, announce: Callable[[], Awaitable[None]]) -> None:
        self.endpoint = endpoint
        self.saved = TokenFile(endpoint.url)
        self.http = clients.make(
            auth=Bearer(endpoint, self.saved),
            headers=endpoint.headers,
            timeout=httpx2.Timeout(endpoint.silence, connect=CONNECT_SECONDS, pool=None),
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=reuse.IDLE_SECONDS),
            event_hooks={"response": [reuse.read_to_the_end]},
        )
        self.tools: list[types.Tool] = []
        self.session: ClientSession | None = None
        self.link: str | None = None
        """While a sign-in is waiting."""
        self.needs_sign_in = False
        self._announce = announce
        self._connecting = anyio.Lock()
        self._closing = anyio.Event()
        self._held: set[anyio.Event] = set()
        """For each session, its end."""

    async def require(self, *, may_sign_in: bool = False) -> ClientSession:
        """Return the session, connecting if need be.

        A failed sign-in is begun again only with MAY_SIGN_IN.
        """
        if self.session:
            return self.session
        async with self._connecting:
            if not self.session and not self.link:
                try:
                    await self._connect()
                except AuthorizationRequiredError as required:
                    if may_sign_in or not self.needs_sign_in:
                        self.needs_sign_in = True
                        await self.tasks.start(self._sign_in, required.challenge)
        if self.session:
            return self.session
        if self.link:
            raise PccError(f"not signed in yet. Give your user this link: {self.link}")
        raise PccError(f"not signed in. Call {CONNECT_TOOL} for a new link.")

    def drop(self, session: ClientSession | None) -> None:
        """Give SESSION up, so that the next call makes a new one.

        Calls that are under way in it are left to end.
        """
        if self.session is session:
            self.session = None

    async def close(self) -> None:
        """End the sessions, so that the server stops their calls and keeps no room for them."""
        self._closing.set()
        with anyio.move_on_after(_CLOSE_SECONDS):
            for ended in list(self._held):
                await ended.wait()

    async def keep_trying(self) -> None:
        """Connect at the start, and go on trying while the server is out of reach."""
        for pause in (1, 2, 5, 10, *[30] * 120):
            try:
                await self.require()
            except PccError as error:
                if self.needs_sign_in:
                    return
                if pause == 1:
                    log.say(str(error))
                await anyio.sleep(pause)
            else:
                return

    async def _connect(self) -> None:
        outcome = await self.tasks.start(self._hold)
        if isinstance(outcome, AuthorizationRequiredError):
            raise outcome
        if outcome:
            host = urlsplit(self.endpoint.url).netloc
            raise PccError(f"cannot connect to {host}: {cause_of(outcome)}.")

    async def _hold(self, task_status: TaskStatus[BaseException | None]) -> None:
        transport = streamable_http_client(
            self.endpoint.url,
            http_client=self.http,
            max_sse_event_size=_LARGEST_MESSAGE,
            keep_open_on_network_error=True,
        )
        me, session = types.Implementation(name="pcc-mcp", version=__version__), None
        has_begun, ended = False, anyio.Event()
        try:
            async with transport as streams, ClientSession(*streams, client_info=me) as session:
                with anyio.fail_after(2 * CONNECT_SECONDS):
                    await session.initialize()
                    tools = await _all_tools(session)
                self.session, self.needs_sign_in, has_begun = session, False, True
                self._held.add(ended)
                is_news, self.tools = tools != self.tools, tools
                task_status.started(None)
                if is_news:
                    await self._announce()
                await self._outlast(session)
        except Exception as error:
            self.drop(session)
            if not has_begun:
                task_status.started(_innermost(error))
        finally:
            self._held.discard(ended)
            ended.set()

    async def _outlast(self, session: ClientSession) -> None:
        """Wait until we close, or it has been dropped for as long as a call in it may take."""
        longest, is_current = max(self.endpoint.timeout, self.endpoint.review_timeout), True
        while is_current and not self._closing.is_set():
            is_current = self.session is session
            with anyio.move_on_after(longest):
                await self._closing.wait()

    async def _sign_in(self, challenge: Challenge | None, task_status: TaskStatus[None]) -> None:
        def show(link: str) -> None:
            self.link = link
            task_status.started()

        before = self.saved.read()
        try:
            await sign_in.sign_in(self.saved, challenge, show)
        except Exception as error:
            if not self.link:
                raise PccError(f"cannot begin to sign in: {cause_of(error)}.") from None
            log.say(f"{cause_of(error)}. Call {CONNECT_TOOL} to try again.")
            self.link = None
            # Another conversation may still sign in, and that serves this one too.
            await sign_in.wait_for_new(self.saved, before)
        else:
            self.link = None
        with suppress(PccError):
            await self.require()


async def _all_tools(session: ClientSession) -> list[types.Tool]:
    page = await session.list_tools()
    tools = page.tools
    for _ in range(_MOST_PAGES):
        if not page.next_cursor:
            break
        page = await session.list_tools(
            params=types.PaginatedRequestParams(cursor=page.next_cursor)
        )
        tools += page.tools
    return tools


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def cause_of(error: BaseException) -> str:
    """Describe ERROR in a few words, with nothing of a request in them."""
    error = _innermost(error)
    if isinstance(error, MCPError) and isinstance(error.__cause__, httpx2.RequestError):
        error = error.__cause__
    if isinstance(error, httpx2.ConnectError):
        return str(error).rstrip(".") or "the connection was refused"
    if isinstance(error, httpx2.TimeoutException | TimeoutError):
        return "the server fell silent"
    if isinstance(error, httpx2.HTTPError | ConnectionClosedError):
        return "the connection ended"
    if isinstance(error, MCPError):
        return error.error.message.rstrip(".")
    return str(error if isinstance(error, OAuthError) else errors.explain(error)).rstrip(".")
