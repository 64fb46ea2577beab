"""What the commands in a box printed."""

from typing import Annotated

from pcc_mcp.calls import Call, Record
from pcc_mcp.tool_schema import READS, Result, about, tool
from pcc_mcp.tools.boxes import BoxId

Step = Annotated[int, about("Only this command's. 0: all.", ge=0)]
Since = Annotated[str, about("A duration back from now (10m), or an RFC 3339 time.")]
Limit = Annotated[int, about("How many lines at most.", ge=1, le=2000)]
Cursor = Annotated[str | int, about("From an earlier result: only the lines after it.")]

LONGEST_LINE = 2000


class Line(Result):
    step: int
    stream: str
    text: str
    at: str


class Lines(Result):
    lines: list[Line]
    cursor: Annotated[str, about("Pass it back to go on from here.")]


def _lines(found: list[Record], cursor: str | int) -> Lines:
    lines = [Line.model_validate(record | {"text": _shortened(record["text"])}) for record in found]
    return Lines(lines=lines, cursor=str(found[-1]["cursor"] if found else cursor or 0))


def _shortened(text: str) -> str:
    return text[:LONGEST_LINE] + "…" if len(text) > LONGEST_LINE else text


@tool(READS)
async def logs_tail(
    call: Call,
    id: BoxId,
    step: Step = 0,
    since: Since = "",
    limit: Limit = 100,
    cursor: Cursor = "",
) -> Lines:
    """Read the last lines that a box's commands printed, also after it has ended. Use it to follow
    a background command."""
    flags: Record = {"step": step or None, "since": since, "limit": limit, "cursor": cursor}
    return _lines(await call.records("sandbox logs", id, **flags), cursor)


@tool(READS)
async def logs_search(
    call: Call,
    id: BoxId,
    regex: Annotated[str, about("In Python's syntax.", min_length=1)],
    step: Step = 0,
    since: Since = "",
    limit: Limit = 100,
    cursor: Cursor = "",
) -> Lines:
    """Find lines in a box's logs, oldest first, also after it has ended. Use it to find the error
    in output that was too long to be shown."""
    flags: Record = {"step": step or None, "since": since, "limit": limit, "cursor": cursor or "0"}
    return _lines(await call.records("sandbox logs", id, grep=regex, **flags), cursor)
