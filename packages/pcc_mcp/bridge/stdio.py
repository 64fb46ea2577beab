"""The server that the agent sees."""

import json
from contextlib import suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from pcc_common import __version__
from pcc_common.errors import PccError
from pcc_mcp import server, shutdown, tool_schema, wire
from pcc_mcp.bridge import syncing
from pcc_mcp.bridge.connection import CONNECT_TOOL, Connection
from pcc_mcp.bridge.endpoint import Endpoint
from pcc_mcp.bridge.forwarding import forward
from pcc_mcp.bridge.heartbeat import Heartbeat
from pcc_mcp.bridge.supervision import Supervision
from pcc_mcp.server import Context

INSTRUCTIONS = f"{wire.INSTRUCTIONS} If {CONNECT_TOOL} is the only tool, call it."
CONNECT = types.Tool(
    name=CONNECT_TOOL,
    description=(
        "Connect to the server of boxes, or check the connection. Until your user has signed in "
        "it gives the link for them; after a cancelled sign-in it begins a new one."
    ),
    input_schema={"type": "object", "properties": {}},
)

# Some clients list tools only once, so the first list waits this long for the server's.
_FIRST_LIST_SECONDS = 5


class Bridge:
    def __init__(self, endpoint: Endpoint, directory: str) -> None:
        self.directory = directory
        self.connection = Connection(endpoint, self._announce)
        self.heartbeat = Heartbeat(endpoint, self.connection.http)
        self.supervision = Supervision(self.connection)
        self.client: ServerSession | None = None
        """Once it has been given a list of tools."""
        self.changes = InMemorySubscriptionBus()
        self.server: Server[Any] = Server(
            "parallel-cc-bridge",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self.changes),
        )

    async def run(self) -> None:
        async with stdio_server() as (reader, writer), anyio.create_task_group() as tasks:
            self.connection.tasks = tasks
            tasks.start_soon(self.connection.keep_trying)
            tasks.start_soon(shutdown.on_signal, self._leave)
            options = NotificationOptions(tools_changed=True)
            await self.server.run(
                reader, writer, self.server.create_initialization_options(options)
            )
            await self._leave()
            tasks.cancel_scope.cancel()

    async def _arrive(self) -> None:
        await self.supervision.attach()
        await self.connection.require()
        self.heartbeat.begin(self.connection.tasks)

    async def _leave(self) -> None:
        # A supervised conversation goes on, and its lookout will say when it ends.
        is_signed_in = self.connection.tools and not self.connection.needs_sign_in
        if is_signed_in and not self.supervision.is_attached:
            await self.heartbeat.leave()
        await self.connection.close()

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        if not self.connection.needs_sign_in:
            with anyio.move_on_after(_FIRST_LIST_SECONDS), suppress(PccError):
                await self.connection.require()
        self.client = context.session
        tools = {tool.name: tool for tool in self.connection.tools}
        if tools:
            tools |= {name: entry.listing for name, entry in syncing.TOOLS.items()}
        if not tools or not self.connection.endpoint.key:
            tools[CONNECT_TOOL] = CONNECT
        return types.ListToolsResult(tools=list(tools.values()))

    async def _announce(self) -> None:
        await self.changes.publish(ToolsListChanged())
        if self.client and self.client.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            await self.client.send_tool_list_changed()

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        name, arguments = params.name, params.arguments or {}
        try:
            if name == CONNECT_TOOL:
                return await self._connect()
            await self._arrive()
            if entry := syncing.TOOLS.get(name):
                call = syncing.SyncCall(self.connection, self.directory, str(arguments.get("id")))
                return await server.answer(context, entry, lambda _: call, arguments)
            progress = context.session.report_progress
            result = await forward(self.connection, name, arguments, progress)
            return server.for_client(context, result)
        except MCPError:
            raise
        except Exception as error:
            return server.failure(name, error)

    async def _connect(self) -> types.CallToolResult:
        try:
            await self.connection.require(may_sign_in=True)
            status = {"connected": True, "next": "If no new tools appear, reconnect this server."}
        except PccError:
            if not (link := self.connection.link):
                raise
            advice = "Give your user this link. The tools appear when they have signed in."
            status = {"connected": False, "url": link, "next": advice}
        return types.CallToolResult(content=[tool_schema.text(json.dumps(status))])


def serve(endpoint: Endpoint, directory: str) -> None:
    server.silence_libraries()
    anyio.run(Bridge(endpoint, directory).run)
