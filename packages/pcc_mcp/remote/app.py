"""The HTTP server, put together."""

import os
import resource
import signal
import ssl
from collections.abc import Callable
from functools import partial

import anyio
import uvicorn
from mcp.server.auth import routes as auth_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from pydantic import AnyHttpUrl
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect
from starlette.routing import Route

from pcc_common.errors import PccError, UsageError
from pcc_common.state import store
from pcc_common.system import log
from pcc_mcp import children, server, wire
from pcc_mcp.remote import (
    auth_middleware,
    consent,
    downloads,
    keys,
    oauth,
    presence_writer,
    routes,
    transfers,
)
from pcc_mcp.remote.accounts import AccountCall
from pcc_mcp.remote.address import Address
from pcc_mcp.remote.limits import Limits
from pcc_mcp.remote.sessions import Sessions
from pcc_mcp.tools import boxes, logs, reviews

_PRUNE_SECONDS = 60
# Longer than clients keep an idle connection, or a call might be sent on one that we are closing.
_KEEP_ALIVE_SECONDS = 120
_OPEN_FILES = 10_240  # The most that macOS grants.


class Site:
    """The HTTP server. It listens from the moment it is made, and answers once it is run."""

    def __init__(self, address: Address, limits: Limits) -> None:
        self.listener, origin = address.listen()
        self.url = origin + auth_middleware.MCP_PATH
        self.db = store.connect(patience=10).require(keys.SCHEMA)
        self.authority = oauth.Authority(self.db, origin)
        tools = server.build([boxes, logs, reviews, transfers], self._call_of, wire.INSTRUCTIONS)
        self.sessions = Sessions(tools, limits.sessions)
        signing_in = _sign_in_routes(self.authority)
        app = Starlette(
            routes=[
                Route(auth_middleware.MCP_PATH, self.sessions),
                *routes.build(self.db),
                *signing_in,
            ],
            exception_handlers=dict.fromkeys((PccError, OSError, ClientDisconnect), routes.explain),
        )
        self.gate = auth_middleware.Gate(
            app, self.authority, limits, {route.path for route in signing_in}
        )
        self.http = uvicorn.Server(_configuration(self.gate, address))

    def run(self) -> None:
        server.silence_libraries()
        _allow_more_files()
        anyio.run(self._run)

    def _call_of(self, context: server.Context) -> AccountCall:
        assert context.request
        visitor = auth_middleware.visitor_of(context.request)
        return transfers.LinkingCall(visitor, self.db, self.authority.origin)

    async def _run(self) -> None:
        async with anyio.create_task_group() as tasks:
            self.sessions.tasks = tasks
            tasks.start_soon(self._prune)
            tasks.start_soon(self._answer)
            with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as received:
                await anext(received)
            # Calls may last an hour, so none is waited for. Boxes and detached commands go on.
            children.interrupt_all()
            os._exit(0)

    async def _answer(self) -> None:
        # `serve` would take the signals for itself, and wait for every open stream.
        self.http.lifespan = self.http.config.lifespan_class(self.http.config)
        await self.http.startup([self.listener])
        await self.http.main_loop()

    async def _prune(self) -> None:
        jobs: list[Callable[[], None]] = [
            self.db.check_in_place,
            partial(downloads.prune, self.db),
            self.authority.prune,
            self.gate.anonymous_rate.prune,
            presence_writer.prune,
        ]
        while True:
            for job in jobs:
                try:
                    job()
                except Exception as error:
                    log.fault("MCP server", error)
            await anyio.sleep(_PRUNE_SECONDS)


def _allow_more_files() -> None:
    """Raise the limit on open files.

    A client holds two connections and a command three pipes; a login allows 256 or 1,024.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 < soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _sign_in_routes(authority: oauth.Authority) -> list[Route]:
    # As a field of this model, an origin keeps its spelling, which clients compare exactly.
    urls = AuthSettings.model_validate(
        {"issuer_url": authority.origin, "resource_server_url": None}
    )
    scopes = [oauth.SCOPE]
    return [
        Route(oauth.CONSENT_PATH, partial(consent.page, authority), methods=["GET", "POST"]),
        *auth_routes.create_protected_resource_routes(
            AnyHttpUrl(authority.origin + auth_middleware.MCP_PATH), [urls.issuer_url], scopes
        ),
        *auth_routes.create_auth_routes(
            authority,
            urls.issuer_url,
            client_registration_options=ClientRegistrationOptions(
                enabled=True, valid_scopes=scopes, default_scopes=scopes
            ),
            revocation_options=RevocationOptions(enabled=True),
        ),
    ]


def _configuration(app: auth_middleware.Gate, address: Address) -> uvicorn.Config:
    configuration = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # It would hold the secrets of download links.
        server_header=False,
        proxy_headers=address.behind_proxy,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        ssl_certfile=address.certificate,
        ssl_keyfile=address.private_key,
    )
    try:
        configuration.load()
    except OSError as error:
        cause = "they are no PEM pair" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f"cannot use --tls-cert and --tls-key: {cause}. Check both.") from None
    return configuration
