"""Settling the conflicts at which a merge or a rebase has stopped."""

from typing import Annotated

from pcc_mcp.calls import Call
from pcc_mcp.tool_schema import DESTROYS, READS, Result, about, tool

Conflicting = Annotated[list[str], about("Files that git left in conflict.", min_length=1)]


class Suggestion(Result):
    file: str
    line: int
    symbol: str | None
    kind: str
    strategy: Annotated[str, about("`manual` if it is left for you.")]
    confidence: float
    explanation: str
    preview: str | None
    applied: bool = False
    base: str | None = None
    ours: Annotated[str | None, about("In a rebase, the new base's text.")] = None
    theirs: str | None = None
    ours_subjects: list[str] | None = None
    theirs_subjects: list[str] | None = None


class Suggestions(Result):
    suggestions: list[Suggestion]


@tool(READS)
async def suggest_conflict_resolution(call: Call, conflicting_files: Conflicting) -> Suggestions:
    """Suggest how to settle each conflict, with a preview and a measured confidence. What it cannot
    settle comes with both sides, for you to resolve. Use it when a merge or rebase has stopped."""
    found = await call.records("merge suggest", *conflicting_files)
    return Suggestions(suggestions=[Suggestion(file=record["path"], **record) for record in found])


@tool(DESTROYS, whole=True)
async def apply_conflict_resolution(
    call: Call,
    conflicting_files: Conflicting,
    undo: Annotated[bool, about("Put the files back as they were before.")] = False,
) -> Suggestions:
    """Write the suggestions into the files, leaving markers only around what remains. Use it after
    you have read them with suggest_conflict_resolution; then review the files and stage them."""
    found = await call.records("merge suggest", *conflicting_files, apply=not undo, undo=undo)
    return Suggestions(suggestions=[Suggestion(file=record["path"], **record) for record in found])
