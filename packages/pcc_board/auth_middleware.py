"""What every request must pass, and what every response says of itself."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pcc_board import rendering
from pcc_board.access import Access

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob:; media-src 'self' blob:; form-action 'none'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_YEAR = 365 * 86400
_FILES = ("/attachments/", "/images/", "/logs/")
"""These run no script, so a browser that brings the token there first gets a page that keeps it."""


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, access = Request(scope), self.access
        request.state.token = None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                is_static = scope["path"].startswith("/static/")
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
                if request.state.token:
                    # Lax, so that a review's link works from a chat or a mail.
                    cookie = f"{access.cookie_name}={access.cookie}; Path=/; Max-Age={_YEAR}"
                    headers.append("Set-Cookie", f"{cookie}; HttpOnly; SameSite=Lax")
            await send(message)

        return await (self._refusal(request) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        access, headers = self.access, request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        if not access.is_our_host(host):
            return PlainTextResponse("The board answers only as 127.0.0.1 or as board.url.\n", 403)
        if origin is not None and not access.is_our_origin(origin, host):
            return PlainTextResponse("The board answers only its own pages.\n", 403)
        if "\0" in request.scope["path"]:
            return PlainTextResponse("There is nothing at this address.\n", 404)
        if request.scope["path"].startswith("/static/"):
            return None
        if access.may_act(headers.get("authorization", "").removeprefix("Bearer ")):
            return None
        if request.method not in ("GET", "HEAD"):
            advice = "Open the link that pcc-board printed in another tab, then try again."
            return rendering.said(f"This browser lacks the token for this port. {advice}", 401)
        if access.admits(request.query_params.get("token", "")):
            request.state.token = access.token
            if request.scope["path"].startswith(_FILES) and "text/html" in headers.get(
                "accept", ""
            ):
                return rendering.page(request, "unlocked")
            return None
        if access.may_read(request.cookies.get(access.cookie_name, "")):
            return None
        return rendering.page(request, "locked", 401, wrong="token" in request.query_params)
