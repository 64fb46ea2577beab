"""Handing a whole task to an unattended agent."""

from typing import TYPE_CHECKING, Annotated, Literal

from pcc_common import agents
from pcc_mcp.calls import Call
from pcc_mcp.tool_schema import ADDS, Result, about, tool

if TYPE_CHECKING:
    AgentName = str
else:
    AgentName = Literal[agents.NAMES]


class Task(Result):
    id: str
    name: str
    status: str
    reason: str | None
    summary: str | None
    path: Annotated[str | None, about("The workspace with the result; null if nothing changed.")]
    branch: str | None
    commit: str | None
    flagged: Annotated[list[str], about("Changed files that need a look before it lands.")]
    box: str | None
    cost_usd: float | None
    after: list[str] | None = None
    landing: Annotated[str | None, about("landed, pr_open, or why its work has not landed.")] = None
    landing_reason: str | None = None
    repairs: int = 0


@tool(ADDS, open_world=True)
async def execute_in_sandbox(
    call: Call,
    prompt: Annotated[str, about("The whole task: the agent knows nothing else.")] = "",
    prompt_file: Annotated[str, about("A plan to work from, in place of prompt.")] = "",
    name: Annotated[str, about("Of the task and its workspace.")] = "",
    agent: AgentName | None = None,
    command: Annotated[str, about("A shell command to run in place of an agent.")] = "",
    provider: Annotated[str, about("By default the user's choice.")] = "",
    timeout_sec: Annotated[int, about("0: the default, an hour.", ge=0)] = 0,
    background: Annotated[bool, about("Return at once; `pcc-task wait ID` follows it.")] = False,
    after: Annotated[list[str] | None, about("Earlier tasks whose work it builds on.")] = None,
    land: Annotated[bool, about("Land the result once the user's tests pass on it.")] = False,
) -> Task:
    """Have another agent do a task unattended in an isolated box, and get back a branch to review.
    Use it for long, self-contained work. It starts from a commit, and it may cost money."""
    task = await call.record(
        "task run",
        stdin=prompt,
        prompt_file=[prompt_file, "-" if prompt else ""],
        name=name,
        agent=agent,
        command=command,
        provider=provider,
        timeout=timeout_sec or None,
        detach=background,
        after=after or [],
        land=land,
    )
    return Task(**task)
