"""An MCP server of some groups of tools, on any transport."""

import logging
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import anyio
from anyio.abc import TaskStatus
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from pcc_common import __version__, errors
from pcc_common.system import log
from pcc_mcp import tool_schema
from pcc_mcp.calls import Call
from pcc_mcp.tool_schema import Entry

Context = ServerRequestContext[Any]

PROGRESS_SECONDS = 20.0


def build(
    groups: Iterable[ModuleType], call_of: Callable[[Context], Call], instructions: str
) -> Server[Any]:
    found = (value for group in groups for value in vars(group).values())
    tools = {entry.listing.name: entry for entry in found if isinstance(entry, Entry)}

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[entry.listing for entry in tools.values()])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (entry := tools.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"there is no tool named {params.name!r}.")
        return await answer(context, entry, call_of, params.arguments or {})

    return Server(
        "parallel-cc",
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def answer(
    context: Context, entry: Entry, call_of: Callable[[Context], Call], arguments: dict[str, Any]
) -> types.CallToolResult:
    async with anyio.create_task_group() as tasks:
        try:
            call = call_of(context)
            call.whole = entry.whole
            await tasks.start(report_progress, context, call)
            result = for_client(context, await entry.answer(call, arguments))
        except Exception as error:
            result = failure(entry.listing.name, error)
        tasks.cancel_scope.cancel()
    return result


def failure(tool: str, error: Exception) -> types.CallToolResult:
    known = errors.explain(error)
    if known.code == "internal":
        log.fault(f"MCP tool {tool}", error)
    return types.CallToolResult(content=[tool_schema.text(str(known))], is_error=True)


def silence_libraries() -> None:
    """Turn off the logs of the SDK and uvicorn, which report each bad request and broken
    connection.
    """
    if not log.debugging():
        logging.disable(logging.CRITICAL)


async def report_progress(context: Context, call: Call, task_status: TaskStatus[None]) -> None:
    """Send progress until the call ends. Clients give up on a call that stays silent."""
    began, pause = anyio.current_time(), anyio.CancelScope()

    async def report() -> None:
        pause.cancel()
        message = call.headline or call.latest or "still running"
        await context.session.report_progress(anyio.current_time() - began, message=message)

    call.report_progress = report
    task_status.started()
    while True:
        with pause:
            await anyio.sleep(call.progress_seconds or PROGRESS_SECONDS)
        if not pause.cancel_called:
            await report()
        pause = anyio.CancelScope()


def for_client(context: Context, result: types.CallToolResult) -> types.CallToolResult:
    if any(part.type == "image" for part in result.content) and _is_codex(context):
        result.structured_content = None
    return result


def _is_codex(context: Context) -> bool:
    """Whether the client is Codex.

    Given structured content, it shows its model that alone, and drops the images.
    """
    client = context.session.client_params
    return client is not None and client.client_info.name.startswith("codex")
