"""Bringing a person in: reviews, reports, takeover, and notes for the operator."""

import os
import time
from typing import Annotated

from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.state import sessions
from pcc_mcp import reports
from pcc_mcp.calls import Call, Record
from pcc_mcp.reports import Report
from pcc_mcp.tool_schema import ADDS, READS, Result, about, tool
from pcc_mcp.tools.boxes import BoxId

BUDGET_VARIABLES = ("PCC_TOOL_TIMEOUT_SEC", "PSBX_TOOL_TIMEOUT_SEC")
"""How long the client says that it lets a tool run."""
UNDECLARED_WAIT = 25
LONGEST_WAIT = 1800
TAKEOVER_PROGRESS_SECONDS = 15.0


def longest_wait(call: Call) -> int:
    """Return how long a call may wait: the client's limit, less the time to prepare a result."""
    declared = (call.place.environment.get(name, "").strip() for name in BUDGET_VARIABLES)
    limit = next((int(n) for n in declared if n.isdecimal() and len(n) < 10 and int(n)), None)
    return UNDECLARED_WAIT if limit is None else min(LONGEST_WAIT, limit - min(120, limit // 6))


class Round(Result):
    review_id: str
    url: Annotated[str, about("Give this link to your user.")]
    state: str
    wait_sec: int
    caller_wait_max_sec: int
    report: Report | None
    next: str | None


@tool(ADDS)
async def sandbox_review(
    call: Call,
    id: Annotated[str, about("The box that it is about, if any.")] = "",
    what: Annotated[str, about("What the person should try, and how.")] = "",
    links: Annotated[tuple[str, ...], about("Where to try it.")] = (),
    review_id: Annotated[str, about("Instead of what: go on waiting for that review.")] = "",
    wait_sec: Annotated[
        int | None, about("0 hands off. By default the most allowed.", ge=0)
    ] = None,
) -> Round:
    """Ask a person to try your work, and wait a while for their report. Use it when only a person
    can judge the result. If no report has come, call it again with reviewId, not what."""
    began, most = time.monotonic(), longest_wait(call)
    if review_id:
        review = await call.record("review show", review_id)
        await _check_box(call, review, id)
    elif what.strip():
        box = id and await call.box_id(id)
        review = await call.record("review request", stdin=what, what="-", box=box, link=[*links])
    else:
        raise UsageError("give what, to ask for a review, or reviewId, to go on waiting for one.")
    await call.tell(f"Review {review['id']}: {review['url']}")
    left = max(0, most - int(time.monotonic() - began))
    wait = left if wait_sec is None else min(wait_sec, left)
    if wait or review["submitted_at"]:
        review = await call.record("review wait", review["id"], timeout=wait)
    report = await reports.hand_over(call, review) if review["type"] == "report" else None
    return Round(
        review_id=review["id"],
        url=review["url"],
        state="read" if report else review["state"],
        wait_sec=wait,
        caller_wait_max_sec=most,
        report=report,
        next=_advice(call) if review["state"] == "open" else None,
    )


def _advice(call: Call) -> str:
    if call.place.environment.get(sessions.AGENT_VARIABLE):
        return "End your turn. This conversation will be resumed when the report comes."
    start = "" if _is_board_running() else " It opens once `pcc board` runs on pcc's machine."
    return (
        f"Give your user the link.{start} "
        "Call again with reviewId to wait more, or sandbox_report later."
    )


def _is_board_running() -> bool:
    return os.path.exists(places.home("board", "url"))


@tool(READS)
async def sandbox_report(
    call: Call,
    report_id: Annotated[str, about("The same as its review's id.", min_length=1)],
    id: Annotated[str, about("The box that it is about, if any.")] = "",
) -> Report:
    """Read a person's report: verdict, text, comments on lines, images and transcripts. Use it when
    you are told of one, or to read one again; nothing is used up."""
    record = await call.record("review report", report_id, peek=True)
    await _check_box(call, record, id)
    return await reports.hand_over(call, record)


async def _check_box(call: Call, review: Record, box: str) -> None:
    differs = box and review["box"] not in (None, box)
    if differs and review["box"] != await call.box_id(box):
        raise UsageError(f"{review['id']} is about the box {review['box']}. Leave out id.")


class Takeover(Result):
    state: Annotated[str, about("handed_back, timeout or box_ended.")]
    note: Annotated[str | None, about("What the person said.")]


@tool(ADDS, open_world=True)
async def sandbox_takeover(
    call: Call,
    id: BoxId,
    reason: Annotated[str, about("What the person should do there.")] = "",
    timeout_sec: Annotated[int, about("How long to wait.", ge=1)] = LONGEST_WAIT,
) -> Takeover:
    """Hand a box to a person, and wait until they hand it back, 30 minutes at most. Use it for what
    you cannot do yourself, such as signing in."""
    box = await call.box_id(id)  # On a server, the caller's name for it may be another box's.
    await call.tell(
        f"Waiting for a person to run: pcc-sandbox shell {box}", TAKEOVER_PROGRESS_SECONDS
    )
    timeout = min(timeout_sec, LONGEST_WAIT)
    return Takeover(**await call.record("sandbox takeover", box, reason=reason, timeout=timeout))


class Recorded(Result):
    id: int


@tool(ADDS, whole=True)
async def sandbox_feedback(call: Call, text: Annotated[str, about("The note.")]) -> Recorded:
    """Leave a note about these tools for whoever runs them. Use it when one failed, misled you or
    is missing."""
    return Recorded(**await call.record("review feedback", "-", stdin=text))
