"""Which branches have merged."""

from typing import Annotated

from pcc_mcp.calls import Call
from pcc_mcp.tool_schema import ADDS, READS, Result, about, tool
from pcc_mcp.tools.sessions import RepoPath

Branch = Annotated[str, about("A branch, or a workspace's name.", min_length=1)]
Target = Annotated[str, about("By default the workspace's target, else the default branch.")]


class Subscribed(Result):
    subscribed: bool
    branch: str
    target: str
    state: Annotated[str, about("`merged` if it already has.")]


@tool(ADDS, whole=True)
async def notify_when_merged(call: Call, branch: Branch, target_branch: Target = "") -> Subscribed:
    """Ask to be told, in your inbox, when a branch has merged. Use it when your work waits on
    another's, then go on with something else."""
    me = call.place.session_id or (await call.record("session show"))["id"]
    made = await call.record("merge-watch subscribe", branch, target=target_branch, session=me)
    return Subscribed(subscribed=True, **made)


class Merge(Result):
    branch: str
    target: str
    how: str | None
    source_commit: str | None
    target_commit: str | None
    merged_by: str | None
    merged_at: str | None


class MergeStatus(Merge):
    merged: bool


@tool(READS, open_world=True)
async def check_merge_status(call: Call, branch: Branch, target_branch: Target = "") -> MergeStatus:
    """Say whether all of a branch's work is in its target, by merge, squash or rebase. Use it
    before you build on that work: git alone misses squashes."""
    return MergeStatus(**await call.record("merge-watch status", branch, target=target_branch))


class MergeEvents(Result):
    events: list[Merge]


@tool(READS)
async def get_merge_events(
    call: Call,
    repo_path: RepoPath = "",
    limit: Annotated[int, about("How many of the latest.", ge=1, le=1000)] = 20,
) -> MergeEvents:
    """List the merges that pcc has recorded, oldest first. Use it to catch up on what landed."""
    found = await call.records("merge-watch events", repo=repo_path, limit=limit)
    return MergeEvents(events=[Merge(**record) for record in found])
