"""Passing one call on, so that it never runs twice unless that is harmless."""

from typing import Any

import anyio
import httpx2
from mcp import MCPError, types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import SessionNotFoundError

from pcc_common.errors import PccError
from pcc_common.system import clock
from pcc_mcp.bridge.connection import Connection, cause_of

# Not by a tool's read-only hint: sandbox_status may have one, yet hands over each report once.
_SAFE_TO_REPLAY = (
    "sandbox_environments",
    "sandbox_get",
    "sandbox_list",
    "sandbox_report",
    "sandbox_secrets",
    "sandbox_versions",
)
_HOW_TO_CHECK = {
    "sandbox_start": "Look for the box with sandbox_list before you start another.",
    "sandbox_status": "If it handed over a report, sandbox_report reads that again by its id.",
    "sandbox_review": "A review that it made stands. Go on with its reviewId, and do not ask anew.",
    "sandbox_takeover": "While sandbox_status says held, the person still has the box.",
}
_CHECK_STEPS = (
    "Look at the steps in sandbox_status before you run it again. "
    "While that says held, it is waiting for a person, and will run afterwards."
)
# A proxy's 502 arrives as an internal error.
_LOST = (types.CONNECTION_CLOSED, types.INTERNAL_ERROR, types.PARSE_ERROR)


class CutOff(PccError):
    """The connection broke during a call, which may have run."""


async def forward(
    connection: Connection,
    name: str,
    arguments: dict[str, Any],
    progress: ProgressFnT | None = None,
) -> types.CallToolResult:
    is_safe = name in _SAFE_TO_REPLAY or name.startswith("logs_")
    way_out = "Try it again." if is_safe else _HOW_TO_CHECK.get(name, _CHECK_STEPS)
    heard, tell = "", progress

    async def hear(progress: float, total: float | None, message: str | None) -> None:
        # Clients show no progress to the model, and only there has it been told a review's id.
        nonlocal heard
        if message and name == "sandbox_review":
            heard = f" The server last said: {message[:500]}"
        if tell:
            await tell(progress, total, message)

    with anyio.move_on_after(wait := connection.endpoint.wait_for(name)):
        for is_last in (not is_safe, True):
            try:
                return await _send(connection, name, arguments, hear)
            except CutOff as cut:
                if is_last:
                    ran = "" if is_safe else " It may have run, or even finished."
                    raise PccError(f"{name} gave no result: {cut}.{ran} {way_out}{heard}") from None
    raise PccError(
        f"{name} gave no result in {clock.span(wait)}. It may have run. {way_out}{heard}"
    )


async def _send(
    connection: Connection, name: str, arguments: dict[str, Any], progress: ProgressFnT | None
) -> types.CallToolResult:
    request = types.CallToolRequest(
        params=types.CallToolRequestParams(name=name, arguments=arguments)
    )
    for _ in range(2):
        session = await connection.require()
        try:
            return await session.send_request(
                request, types.CallToolResult, progress_callback=progress
            )
        except (SessionNotFoundError, AuthorizationRequiredError):
            # Turned away at the door, as after the server's restart.
            connection.drop(session)
        except OAuthError as error:
            raise PccError(f"{name} did not run: {cause_of(error)}.") from None
        except MCPError as error:
            if _was_never_sent(error):
                raise PccError(
                    f"{name} did not run: cannot reach the server ({cause_of(error)}). Try again."
                ) from None
            if error.error.code in _LOST:
                raise CutOff(cause_of(error)) from None
            raise
    raise PccError(f"{name} did not run: the server keeps ending the session. Try again later.")


def _was_never_sent(error: MCPError) -> bool:
    # The SDK gives the same cause when it cannot reconnect to a call that is under way.
    is_first_try = error.error.message.startswith("HTTP request failed")
    return is_first_try and isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
