"""Telling the client when a branch that its session subscribed to has merged, or no longer has."""

import time
from contextlib import closing
from typing import Any

import anyio
from mcp import types
from mcp.server.context import CallNext, HandlerResult
from mcp.server.lowlevel import Server
from mcp.server.session import ServerSession
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from pcc_common import hooks
from pcc_common.caller import Caller
from pcc_common.settings.shared import INTERVAL
from pcc_common.state import events, store
from pcc_common.state.event_kinds import BRANCH_MERGED, MERGE_UNDONE
from pcc_common.system import log
from pcc_mcp.agent import Agent
from pcc_mcp.calls import Call
from pcc_mcp.server import Context

_LOOK_SECONDS = 1
_OPT_IN: dict[str, str] = {BRANCH_MERGED: "branchMerged", MERGE_UNDONE: "mergeUndone"}
"""The key of `subscriptions/listen` with which a client asks for each kind."""


class MergeNotices:
    def __init__(self, server: Server[Any], agent: Agent) -> None:
        self.agent = agent
        self.client: ServerSession | None = None
        self.wants_notices = True
        self.subscriptions = 1  # Those that a resumed session may have kept.
        self.subscriptions_settled = 0
        self.started_at = time.time()
        self.last_seen = 0
        self.listeners: dict[types.RequestId, tuple[ServerSession, set[str]]] = {}
        server.add_request_handler(
            "subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen
        )
        server.middleware.append(self._observe)
        server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, self._set_level)

    async def deliver(self) -> None:
        """Pass on what any poll has put in the journal. The inbox keeps its own copy."""
        failing = False
        while True:
            await anyio.sleep(_LOOK_SECONDS)
            try:
                for event in self._news():
                    if event.kind == MERGE_UNDONE:
                        self.subscriptions += 1
                    await self._send(event.kind, event.data)
                failing = False
            except Exception as error:
                if not failing:
                    log.fault("MCP merge notices", error)
                failing = True

    async def poll(self) -> None:
        """Look for merges while the agent waits for one: nothing else may be looking."""
        while True:
            try:
                await anyio.sleep(Caller(self.agent.directory).config.get(INTERVAL))
                if self.subscriptions > self.subscriptions_settled:
                    await self._poll_if_waiting(Call(self.agent.place()))
            except Exception as error:
                log.fault("MCP merge poll", error)
                await anyio.sleep(INTERVAL.default)

    async def _poll_if_waiting(self, call: Call) -> None:
        asked = self.subscriptions
        known = await call.records("merge-watch subscriptions") if call.place.session_id else []
        if any(subscription["state"] == "waiting" for subscription in known):
            await call.records("merge-watch poll", quiet=True)
        else:
            self.subscriptions_settled = asked

    def _news(self) -> list[events.Event]:
        if not self.client:
            return []
        with closing(store.connect(patience=hooks.PATIENCE)) as db:
            latest = events.last_id(db)
            since = self.last_seen or events.last_id_before(db, self.started_at)
            found = events.between(db, since, latest, BRANCH_MERGED, MERGE_UNDONE)
            merges = [event for event in found if event.at >= self.started_at]
            # Only now: this is asked each second by each agent, and finding the session is dear.
            session = self.agent.session(db) if merges else None
        self.last_seen = latest
        own = session and (session.repo, session.address)
        return [event for event in merges if (event.repo, event.address) == own]

    async def _send(self, kind: str, merge: dict[str, Any]) -> None:
        assert self.client
        notice = {
            "event": kind,
            "branch": log.printable(merge["branch"]),
            "targetBranch": log.printable(merge["target"]),
            "mergedBy": merge["merged_by"] and log.printable(merge["merged_by"]),
        }
        if self.client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            # These versions allow a notification only within a request that asked for its kind.
            for request, (client, kinds) in list(self.listeners.items()):
                if kind in kinds:
                    own: Any = types.Notification[dict[str, Any], str](
                        method=f"notifications/{kind}",
                        params=notice | {"_meta": {SUBSCRIPTION_ID_META_KEY: request}},
                    )
                    await client.send_notification(own, related_request_id=request)
        elif self.wants_notices:
            params = types.LoggingMessageNotificationParams(level="notice", data=notice)
            await self.client.send_notification(types.LoggingMessageNotification(params=params))

    async def _listen(
        self, ctx: Context, asked: types.SubscriptionsListenRequestParams
    ) -> types.Result:
        """Serve one stream of notices, until the client cancels it."""
        assert ctx.request_id is not None
        wanted = asked.notifications.model_extra or {}
        kinds = {kind for kind, key in _OPT_IN.items() if wanted.get(key) is True}
        honoured = types.SubscriptionFilter.model_validate({_OPT_IN[kind]: True for kind in kinds})
        params = types.SubscriptionsAcknowledgedNotificationParams(
            notifications=honoured, _meta={SUBSCRIPTION_ID_META_KEY: ctx.request_id}
        )
        await ctx.session.send_notification(
            types.SubscriptionsAcknowledgedNotification(params=params),
            related_request_id=ctx.request_id,
        )
        self.client = ctx.session
        self.listeners[ctx.request_id] = (ctx.session, kinds)
        try:
            await anyio.sleep_forever()
        finally:
            del self.listeners[ctx.request_id]
        return types.EmptyResult()

    async def _observe(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        result = await call_next(ctx)
        self.client = ctx.session
        if ctx.method == "tools/call" and (ctx.params or {}).get("name") == "notify_when_merged":
            self.subscriptions += 1
        return result

    async def _set_level(self, ctx: Context, asked: types.SetLevelRequestParams) -> types.Result:
        self.wants_notices = asked.level in ("debug", "info", "notice")
        return types.EmptyResult()
