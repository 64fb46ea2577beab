"""An MCP server of some groups of tools, on any transport."""

from collections.abc import Callable, Iterable
from itertools import count
from types import ModuleType
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from pcc_common import __version__, errors, log
from pcc_mcp import entries
from pcc_mcp.calls import Call
from pcc_mcp.children import Place
from pcc_mcp.entries import Entry

Context = ServerRequestContext[Any]

PROGRESS_SECONDS = 20.0


def build(
    groups: Iterable[ModuleType], place_of: Callable[[Context], Place], instructions: str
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
        async with anyio.create_task_group() as tasks:
            try:
                call = Call(place_of(context), whole=entry.whole)
                tasks.start_soon(_report_progress, context, call)
                result = await entry.answer(call, params.arguments or {})
            except Exception as error:
                known = errors.explain(error)
                if known.code == "internal":
                    log.fault(f"MCP tool {params.name}", error)
                result = types.CallToolResult(content=[entries.text(str(known))], is_error=True)
            tasks.cancel_scope.cancel()
        return result

    return Server(
        "parallel-cc",
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _report_progress(context: Context, call: Call) -> None:
    """Clients give up on a call that stays silent."""
    for beat in count(1):
        await anyio.sleep(PROGRESS_SECONDS)
        message = call.latest or "still running"
        await context.session.report_progress(beat * PROGRESS_SECONDS, message=message)
