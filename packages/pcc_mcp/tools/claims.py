"""Who is editing what."""

from typing import Annotated, Literal

from pcc_mcp.calls import Call, Record
from pcc_mcp.tool_schema import ADDS, DESTROYS, READS, Result, about, tool

Path = Annotated[str, about("A file, a folder (src/) or a glob.", pattern=r"^[^\x00]+$")]
Files = Annotated[list[Path], about("Absolute, or relative to your checkout.")]

MOST_LISTED = 500


class Claim(Result):
    file: str
    claimed_by: str
    session_id: str | None
    mode: str
    reason: str | None
    expires_at: str | None


class Conflict(Claim):
    claimed: Annotated[str, about("The file, folder or glob that the other holds.")]


def _named(record: Record) -> Record:
    return record | {"file": record["path"], "claimed_by": record["holder"]}


def _conflicts(records: list[Record]) -> list[Conflict]:
    return [Conflict(**_named(r)) for r in records if r["type"] == "claim_conflict"][:MOST_LISTED]


class Claimed(Result):
    success: bool
    claims: list[Claim]
    conflicts: Annotated[list[Conflict], about("The exclusive claims that refused it.")]
    warnings: list[str]


@tool(ADDS)
async def claim_files(
    call: Call,
    files: Files,
    mode: Annotated[
        Literal["advisory", "exclusive"], about("Advisory warns others; exclusive blocks them.")
    ] = "advisory",
    reason: Annotated[str, about("What others are told.")] = "",
    wait_sec: Annotated[int, about("How long to wait for another's claim.", ge=0, le=3600)] = 0,
    ttl_sec: Annotated[int, about("Lapse after this long idle. 0: the default.", ge=0)] = 0,
) -> Claimed:
    """Claim files before you change them, all or none; they need not exist yet. Use it before a
    refactoring or for files that merge badly, and release an exclusive claim when you are done."""
    flags = {"mode": mode, "reason": reason, "wait": wait_sec, "ttl": ttl_sec or None}
    found = await call.records("claim add -z", "-", stdin="\0".join(files), **flags)
    claims = [Claim(**_named(record)) for record in found if record["type"] == "claim"]
    conflicts = _conflicts(found)
    return Claimed(success=not conflicts, claims=claims, conflicts=conflicts, warnings=call.notes)


class Conflicts(Result):
    conflicts: list[Conflict]


@tool(READS)
async def check_file_conflicts(call: Call, files: Files) -> Conflicts:
    """Say who else has claimed or is editing these files. Use it while you plan a change."""
    found = await call.records("claim check -z", "-", stdin="\0".join(files))
    return Conflicts(conflicts=_conflicts(found))


class Released(Result):
    released: list[str]


@tool(DESTROYS, whole=True)
async def release_files(
    call: Call,
    files: Files,
    force: Annotated[bool, about("Free others' claims too. Only if your user says so.")] = False,
) -> Released:
    """Give up your claims on these files, so that others may edit them. Use it as soon as you are
    done with them; `.` releases all of yours."""
    found = await call.records("claim release -z", "-", stdin="\0".join(files), force=force)
    return Released(released=[record["path"] for record in found])


class Claims(Result):
    claims: list[Claim]
    total_claims: int


@tool(READS)
async def list_file_claims(
    call: Call, mine: Annotated[bool, about("Only your own.")] = False
) -> Claims:
    """List the repository's claims, exclusive ones first, up to 500. Use it to choose work that
    nobody else is doing."""
    found = await call.records("claim list", mine=mine)
    claims = [Claim(**_named(record)) for record in found[:MOST_LISTED]]
    return Claims(claims=claims, total_claims=len(found))
