"""MCP sessions. Each account has its own, so none can use or crowd out another's."""

from typing import Any

import anyio
from anyio.abc import TaskGroup, TaskStatus
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager as Manager
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from pcc_mcp import settings
from pcc_mcp.remote import auth_middleware

IDLE_MINUTES = 30


class Sessions:
    tasks: TaskGroup
    """In which the sessions run. It must be set before the first request."""

    def __init__(self, tools: Server[Any], most: int) -> None:
        self.tools = tools
        self.most = most
        self._managers: dict[str, Manager] = {}
        self._starting = anyio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, is_full = Request(scope), False

        async def unless_full(message: Message) -> None:
            nonlocal is_full
            # The SDK's own refusal names neither the limit nor a way out.
            is_full |= message.get("status") == 503
            if not is_full:
                await send(message)

        manager = await self._manager(auth_middleware.visitor_of(request).account.name)
        await manager.handle_request(scope, receive, unless_full)
        if is_full:
            problem = (
                f"An account may have {self.most} sessions open, and an idle one ends after "
                f"{IDLE_MINUTES} minutes. Close one, or have {settings.MAX_SESSIONS.key} raised."
            )
            await auth_middleware.refusal(request, 429, problem)(scope, receive, send)

    async def _manager(self, account: str) -> Manager:
        if account not in self._managers:
            async with self._starting:
                if account not in self._managers:
                    await self.tasks.start(self._keep, account)
        return self._managers[account]

    async def _keep(self, account: str, task_status: TaskStatus[None]) -> None:
        idle = IDLE_MINUTES * 60
        manager = Manager(self.tools, max_sessions=self.most, session_idle_timeout=idle)
        async with manager.run():
            self._managers[account] = manager
            task_status.started()
            await anyio.sleep_forever()
