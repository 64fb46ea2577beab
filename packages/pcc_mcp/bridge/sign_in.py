"""Signing in through the browser, with a callback on loopback."""

import sys
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import parse_qsl

import anyio
from anyio.abc import SocketAttribute, SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client import oauth
from mcp.client.oauth import Challenge, OAuthError

from pcc_common.errors import PccError
from pcc_common.system import children, log
from pcc_mcp.bridge import clients
from pcc_mcp.bridge.tokens import TokenFile

CLIENT_NAME = "pcc-mcp bridge"
WAIT_SECONDS = 300

_LOOK_SECONDS = 0.25
_REPLY = "HTTP/1.0 {}\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n{}\n"
_BROKEN = (anyio.IncompleteRead, anyio.DelimiterNotFound, anyio.BrokenResourceError, ValueError)


async def sign_in(
    saved: TokenFile, challenge: Challenge | None, show: Callable[[str], None]
) -> None:
    """Return once SAVED has a new sign-in, whichever conversation made it. SHOW gets the link."""
    before, steps = saved.read(), oauth.OAuthSteps()
    failure: str | None = "nobody signed in within five minutes"

    async def answer(stream: SocketStream) -> None:
        nonlocal failure
        async with stream:
            with suppress(*_BROKEN):
                head = await BufferedByteReceiveStream(stream).receive_until(b"\r\n\r\n", 1 << 16)
                _, target, _ = head.decode("latin-1").split(" ", 2)
                if ("state", pending.state) not in parse_qsl(target.partition("?")[2]):
                    await stream.send(_REPLY.format("404 Not Found", "").encode())
                    return
                with anyio.CancelScope(shield=True):
                    failure = await finish(origin + target)
                    waiting.cancel()
                    outcome = f"Not signed in: {failure}" if failure else "Signed in"
                    page = f"{outcome}. You can close this tab."
                    await stream.send(_REPLY.format("200 OK", page).encode())

    async def finish(callback: str) -> str | None:
        try:
            await saved.save(await steps.finish_authorization(context, pending, callback))
        except (OAuthError, OSError, PccError) as error:
            is_cancelled = isinstance(error, OAuthError) and error.reason == "access_denied"
            return "the sign-in was cancelled" if is_cancelled else str(error)
        return None

    listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
    try:
        origin = f"http://127.0.0.1:{listener.extra(SocketAttribute.local_port)}"
        context = oauth.StepContext(
            server_url=saved.url,
            client_name=CLIENT_NAME,
            challenge=challenge,
            http_client_factory=clients.make,
            settings=oauth.ServerSettings(redirect_uri=origin + "/{issuer_hash}/callback"),
        )
        found = await steps.discover(context)
        scopes = await steps.select_scopes(context, found)
        client = await steps.get_client(context, found, scopes)
        pending = await steps.start_authorization(context, found, client, scopes)
        show(pending.url)
        log.say(f"sign in at {pending.url}")
        with saved.try_lock("browser") as is_first, anyio.move_on_after(WAIT_SECONDS) as waiting:
            if is_first:  # Eight conversations need one tab.
                _open_browser(pending.url)
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(listener.serve, answer)
                await wait_for_new(saved, before)
                failure = None
                waiting.cancel()
    finally:
        with anyio.CancelScope(shield=True):
            await listener.aclose()
    if failure:
        raise PccError(failure)


async def wait_for_new(saved: TokenFile, before: oauth.Tokens | None) -> None:
    """Return once SAVED holds a sign-in other than BEFORE."""
    old = before and before.access_token
    while not (tokens := saved.read()) or tokens.access_token == old:
        await anyio.sleep(_LOOK_SECONDS)


def _open_browser(url: str) -> None:
    # In a process of its own, since a browser may block, or write to our stdout, the protocol.
    children.detach([sys.executable, "-I", "-m", "webbrowser", "-t", url])
