"""The door that every request passes. A route needs a credential unless it was named as open."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from mcp import types
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pcc_common.system import urls
from pcc_mcp import settings, wire
from pcc_mcp.remote import address, downloads, keys, oauth
from pcc_mcp.remote.accounts import Account, RemoteCaller
from pcc_mcp.remote.limits import Limits, Rate

MCP_PATH = "/mcp"
LARGEST_MESSAGE, LARGEST_FORM = 1 << 20, 16 << 10

_ANONYMOUS_PER_MINUTE = 300


def visitor_of(request: Request) -> RemoteCaller:
    visitor: RemoteCaller = request.scope["pcc.visitor"]
    return visitor


def refusal(request: Request, status: int, message: str, **headers: str) -> Response:
    """Make an error response in the form that the route's clients show to their users."""
    body: dict[str, object] = {"error": message}
    if request.scope["path"] == MCP_PATH:
        error = {"code": types.INVALID_REQUEST, "message": message}
        body = {"jsonrpc": "2.0", "id": None, "error": error}
    return JSONResponse(body, status, {k.replace("_", "-"): v for k, v in headers.items()})


class Gate:
    def __init__(
        self, app: ASGIApp, authority: oauth.Authority, limits: Limits, open_paths: Collection[str]
    ) -> None:
        self.app = app
        self.authority = authority
        self.limits = limits
        self.open_paths = open_paths
        self.accounts: dict[str, Account] = {}
        self.rate = Rate(limits.requests_per_minute)
        self.anonymous_rate = Rate(_ANONYMOUS_PER_MINUTE)
        self.own_site = _own_site(authority.origin)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        is_open = scope["path"] in self.open_paths
        refused = await self.own_site.validate_request(request) or self._admit(request, is_open)
        if refused:
            await refused(scope, receive, send)
        elif is_open or scope["path"] == MCP_PATH:
            await self._pass_whole(request, LARGEST_FORM if is_open else LARGEST_MESSAGE, send)
        else:
            await self.app(scope, receive, send)

    def _admit(self, request: Request, is_open: bool) -> Response | None:
        if self.authority.db.is_replaced:  # A key that was revoked since would still be good here.
            problem = "The server's store was replaced. Have its operator start it again."
            return refusal(request, 503, problem)
        if is_open:
            wait = self.anonymous_rate.wait(request.client.host if request.client else "")
            return _slow_down(request, wait, "Too many requests from this address.")
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            key = self.authority.key_behind(bearer.strip())
        else:
            key = downloads.key_behind(self.authority.db, request.scope["path"])
        if not key:
            return self._challenge(request, has_tried=bool(bearer))
        account = self.accounts.get(key.name) or Account(key.name, self.limits)
        self.accounts[key.name] = account
        request.scope["pcc.visitor"] = _visitor(request, account, key)
        limit = (
            f"An account may make {self.rate.per_minute} requests a minute ({settings.RATE.key})."
        )
        return _slow_down(request, self.rate.wait(key.name), limit)

    def _challenge(self, request: Request, has_tried: bool) -> Response:
        metadata = f"{self.authority.origin}/.well-known/oauth-protected-resource{MCP_PATH}"
        challenge = f'Bearer resource_metadata="{metadata}", scope="{oauth.SCOPE}"'
        problem = "This server needs a key or a sign-in."
        if has_tried:
            challenge += ', error="invalid_token"'
            problem = "That key or token is wrong, revoked or expired. Get a new one."
        elif request.scope["path"].startswith(downloads.PATH):
            problem = "That link is wrong, or has expired. Ask sandbox_get for a new one."
        return refusal(request, 401, problem, WWW_Authenticate=challenge)

    async def _pass_whole(self, request: Request, most: int, send: Send) -> None:
        """Pass on a request that the route will hold in memory, unless it is too large for that."""
        body, size = bytearray(), int(request.headers.get("Content-Length", 0))
        try:
            if size <= most:
                async for chunk in request.stream():
                    body += chunk
                    if (size := len(body)) > most:
                        break
        except ClientDisconnect:
            return
        if size > most:
            problem = f"A request here may have {most >> 10} KiB. Send files with sandbox_sync."
            await refusal(request, 413, problem)(request.scope, request.receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await request.receive()

        await self.app(request.scope, replay, send)


def _visitor(request: Request, account: Account, key: keys.Key) -> RemoteCaller:
    agent = request.headers.get(wire.AGENT_HEADER, "")
    seconds = request.headers.get(wire.TOOL_TIMEOUT_HEADER, "")
    return RemoteCaller(
        account,
        key,
        account.agent(agent) if wire.AGENT_ID.fullmatch(agent) else None,
        int(seconds) if re.fullmatch("[0-9]{1,9}", seconds) else None,
        wire.SUPERVISED_HEADER in request.headers,
    )


def _slow_down(request: Request, wait: int, why: str) -> Response | None:
    if not wait:
        return None
    return refusal(request, 429, f"{why} Try again in {wait} s.", Retry_After=str(wait))


def _own_site(origin: str) -> TransportSecurityMiddleware:
    """Make the check that keeps out other sites' pages, also those whose name points at us."""
    site = urlsplit(origin)
    local = [f"{name}{port}" for name in address.LOOPBACK_NAMES for port in ("", ":*")]
    hosts = [site.netloc, f"{site.hostname}:*", str(site.hostname), *local]
    origins = [origin]
    if urls.is_loopback(site.hostname):
        origins += [f"http://{host}" for host in local]
    return TransportSecurityMiddleware(
        TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    )
