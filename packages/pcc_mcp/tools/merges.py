"""Predicting conflicts, rebasing and landing."""

from typing import Annotated

from pcc_mcp.calls import Call
from pcc_mcp.tool_schema import DESTROYS, READS, Result, about, tool
from pcc_mcp.tools.watching import Target


class Hunk(Result):
    line: int | None = None
    symbol: str | None = None
    base: str | None = None
    ours: str | None = None
    theirs: str | None = None


class MergeConflict(Result):
    path: str
    between: list[str]
    kind: str
    symbols: list[str]
    resolvable: Annotated[bool, about("Whether pcc's resolver settles the whole file.")]
    hunks: list[Hunk] | None = None


class MergeConflicts(Result):
    has_conflicts: bool
    conflicts: list[MergeConflict]


Hunks = Annotated[bool, about("Add the text of the base and of both sides.")]


@tool(READS)
async def check_conflicts(
    call: Call,
    current_branch: Annotated[str, about("By default your checkout, uncommitted work too.")] = "",
    target_branch: Target = "",
    hunks: Hunks = False,
) -> MergeConflicts:
    """Preview the conflicts between a branch and its target, touching nothing. Use it before you
    rebase or land."""
    branch = [current_branch] if current_branch else []
    found = await call.records("merge check", *branch, target=target_branch, hunks=hunks)
    return MergeConflicts(has_conflicts=bool(found), conflicts=[MergeConflict(**c) for c in found])


@tool(READS)
async def get_conflict_radar(call: Call, hunks: Hunks = False) -> MergeConflicts:
    """Find the real conflicts between every two agents' work as it is now, uncommitted changes
    included. Use it when you are told of a collision, to see what the other side wrote."""
    found = await call.records("merge radar", hunks=hunks)
    return MergeConflicts(has_conflicts=bool(found), conflicts=[MergeConflict(**c) for c in found])


class Outcome(Result):
    status: str
    reason: str | None
    target: str | None
    commit: str | None
    resolved: Annotated[list[str], about("The files that the resolver settled.")]
    conflicts: list[str]
    dry_run: bool


@tool(DESTROYS, whole=True)
async def rebase_assist(
    call: Call,
    target_branch: Target = "",
    check_only: Annotated[bool, about("Only say what would happen.")] = False,
    resolve: Annotated[bool, about("Let the resolver settle what it can.")] = True,
) -> Outcome:
    """Rebase your checkout onto its target, keeping uncommitted work. If it cannot finish, nothing
    changes and the conflicts are named. Use it when the target has moved."""
    flags = {"target": target_branch, "dry_run": check_only, "resolve": resolve}
    return Outcome(**await call.record("merge rebase", **flags))


class Landing(Outcome):
    output: Annotated[str | None, about("The end of the tests' output, if they failed.")]
    log: str | None


@tool(DESTROYS)
async def land_workspace(
    call: Call,
    commit_message: Annotated[str, about("First commit your uncommitted work with this.")] = "",
    squash: Annotated[bool, about("Land one commit.")] = False,
    dry_run: Annotated[bool, about("Rebase and test, but move nothing.")] = False,
) -> Landing:
    """Land your own workspace: rebase it, run the repository's tests (the setting land.test) on the
    result, and only then move the target branch, or open a pull request where that is the way
    (land.via; status pr_open). Use it when your user wants the work merged."""
    me = await call.record("session show")
    flags = {"commit": commit_message, "squash": squash, "dry_run": dry_run}
    return Landing(**await call.record("merge land", me["workspace_id"] or me["name"], **flags))
