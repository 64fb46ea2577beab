"""Isolated machines, and commands in them. Nothing here touches the host's own files."""

from typing import Annotated

from pcc_common.tools import Reply
from pcc_mcp import calls, reports, wire
from pcc_mcp.calls import Call
from pcc_mcp.excerpts import Excerpt
from pcc_mcp.tool_schema import ADDS, DESTROYS, READS, Result, about, tool

BoxId = Annotated[str, about("The box's id, from sandbox_start.", min_length=1)]

LONGEST_FOREGROUND = 3600
_TIMED_OUT, _OWN_FAILURE = 124, 125


class Box(Result):
    id: str
    name: str
    provider: str
    state: str
    workdir: str | None
    network: str | None
    hourly_rate: float | None
    labels: dict[str, str]
    expires_at: str | None
    presence: str | None


@tool(ADDS, whole=True, open_world=True)
async def sandbox_start(
    call: Call,
    name: Annotated[str, about("Unique among running boxes.")] = "",
    goal: Annotated[str, about("What the box is for.")] = "",
    size: Annotated[str | int, about("Kept as a label: the provider sets a box's size.")] = "",
    provider: Annotated[str, about("By default the user's choice.")] = "",
    timeout_sec: Annotated[int, about("Its lifetime. 0: the default, an hour.", ge=0)] = 0,
    network: Annotated[bool, about("False closes the network.")] = True,
) -> Box:
    """Start an empty, isolated machine. Use it to run code that should not run on the host: fill
    it with sandbox_sync, and end it with sandbox_stop."""
    labels = [f"{key}={value}" for key, value in (("goal", goal), ("size", size)) if value]
    flags = {"provider": provider, "timeout": timeout_sec or None, "no_network": not network}
    return Box(**await call.record("sandbox create", name=name, label=labels, **flags))


class Ran(Result):
    exit_code: Annotated[int | None, about("Null in the background.")] = None
    stdout: str = ""
    stderr: str = ""
    timed_out: bool = False
    truncated: Annotated[bool, about("The middle was left out; logs_search has it.")] = False
    step: Annotated[int | None, about("In the background, for logs_tail.")] = None


@tool(DESTROYS, open_world=True)
async def sandbox_exec(
    call: Call,
    id: BoxId,
    cmd: Annotated[str, about("A shell command.", min_length=1)],
    note: Annotated[str, about("What it is for.")] = "",
    cwd: Annotated[str, about("Relative to the box's working folder.")] = "",
    timeout_sec: Annotated[int, about("In the foreground, 3600 at most.", ge=0)] = 0,
    background: Annotated[bool, about("Leave it running, as for a server.")] = False,
) -> Ran:
    """Run a shell command in a box, and get its output and exit code. Use background for servers
    and anything that takes over an hour."""
    flags = {"shell": True, "note": note, "cwd": cwd}
    if background:
        limit = timeout_sec or None
        step = await call.record("sandbox exec", id, cmd, detach=True, timeout=limit, **flags)
        return Ran(step=step["id"])
    limit = min(timeout_sec or LONGEST_FOREGROUND, LONGEST_FOREGROUND)
    out, err = Excerpt(), Excerpt()
    words = calls.argv("sandbox exec", id, cmd, json=True, timeout=limit, **flags)
    status = await call.run(words, out.add, err.add)
    last_line = err.text.rstrip().rpartition("\n")[2]
    if status == _OWN_FAILURE and last_line.startswith('{"type":"error","code":'):
        raise Reply.parse(status, b"", last_line.encode()).error or AssertionError
    return Ran(
        exit_code=status,
        stdout=out.text,
        stderr=err.text,
        timed_out=status == _TIMED_OUT,
        truncated=bool(out.left_out or err.left_out),
    )


class Step(Result):
    id: int
    command: str | list[str]
    note: str | None
    state: str
    exit_code: int | None
    started_at: str


class BoxStatus(Box):
    metrics: dict[str, float | None] | None
    held: Annotated[bool, about("By a person. Commands that wait for it are no steps yet.")]
    steps: list[Step]
    sync_steps: Annotated[int, about("Left out of steps: those of syncs and pulls that went well.")]
    reports: Annotated[list[reports.Report], about("New ones from a person; each comes once.")]


@tool(ADDS)
async def sandbox_status(call: Call, id: BoxId) -> BoxStatus:
    """Show a box's state, its use of resources and the commands run in it so far. Use it to see
    whether a background command has ended, or whether a call that was cut off did run."""
    box = await call.record("sandbox show", id)
    taken = await call.records("review take", box=box["id"])
    count = len(box["steps"])
    box["steps"] = [step for step in box["steps"] if not _is_routine_sync(step)]
    return BoxStatus(
        **box,
        sync_steps=count - len(box["steps"]),
        reports=[await reports.hand_over(call, report) for report in taken],
    )


def _is_routine_sync(step: calls.Record) -> bool:
    return step["exit_code"] == 0 and bool(wire.SYNC_STEP.fullmatch(str(step["command"])))


class Boxes(Result):
    boxes: list[Box]


@tool(READS)
async def sandbox_list(call: Call, all: Annotated[bool, about("Ended ones too.")] = False) -> Boxes:
    """List the boxes that are running or paused. Use it to find one that you started earlier."""
    return Boxes(boxes=[Box(**record) for record in await call.records("sandbox list", all=all)])


@tool(DESTROYS, whole=True)
async def sandbox_stop(call: Call, id: BoxId) -> Box:
    """End a box and delete its files; its logs stay. Use it when you are done, after you have
    pulled what you need."""
    return Box(**await call.record("sandbox kill", id))
