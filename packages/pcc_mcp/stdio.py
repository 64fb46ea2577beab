"""The server that one agent starts for itself."""

import anyio
from mcp.server.stdio import stdio_server

from pcc_mcp import server, shutdown
from pcc_mcp.agent import Agent
from pcc_mcp.calls import Call
from pcc_mcp.merge_notices import MergeNotices
from pcc_mcp.tools import (
    boxes,
    claims,
    logs,
    merges,
    reviews,
    sessions,
    suggestions,
    tasks,
    transfers,
    watching,
)

GROUPS = (sessions, claims, watching, merges, suggestions, tasks, boxes, transfers, logs, reviews)

INSTRUCTIONS = (
    "Other agents may be working on this repository, each in a checkout of its own. Use these "
    "tools to see who they are, claim files before a wide change, message them, find conflicts "
    "early, land your work, run commands or whole tasks in an isolated box, and ask a person for "
    "a review."
)


def serve(directory: str) -> None:
    anyio.run(_serve, Agent(directory))


async def _serve(agent: Agent) -> None:
    own = server.build(GROUPS, lambda _context: Call(agent.place()), INSTRUCTIONS)
    notices = MergeNotices(own, agent)
    async with stdio_server() as (reader, writer), anyio.create_task_group() as background:
        for job in (notices.deliver, notices.poll, shutdown.on_signal):
            background.start_soon(job)
        await own.run(reader, writer, own.create_initialization_options())
        background.cancel_scope.cancel()
