"""A review's page, and its attachments."""

import asyncio
import os
import zlib
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from pcc_board import diffs, live, sources
from pcc_board.feed import Feed
from pcc_board.rendering import page
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.work import attachment_limits as limits

_SUPERVISED = ("starting", "working", "idle")
_SHOWN_IN_PLACE = ("image", "frame", "recording")


async def review(request: Request) -> Response:
    feed: Feed = request.state.feed

    def version() -> str:
        signs = feed.signs
        return str(
            zlib.crc32(
                ascii((signs.count("review"), signs.count("supervisor"), signs.alive)).encode()
            )
        )

    is_update = "x-board-version" in request.headers
    if is_update and not await live.has_news(request, version):
        return Response(status_code=204)
    feed.signs.read()
    seen = version()
    found = await one(feed, "show", "--", request.path_params["id"])
    if found["submitted_at"]:
        found = await one(feed, "report", "--peek", "--", found["id"])
    wants_diff = found["state"] == "open" and not is_update
    (changed, no_diff), is_gone = await asyncio.gather(
        diff_of(found) if wants_diff else asyncio.sleep(0, ([], None)), _is_gone(found)
    )
    return page(
        request,
        "review",
        version=seen,
        repo=feed.repo,
        review=found,
        diff=diffs.page(changed, request.query_params.get("file") if wants_diff else None),
        no_diff=no_diff,
        is_gone=is_gone,
        sent=_contents(found),
        limits={"kinds": limits.MIB_BY_KIND, "total": limits.MIB_IN_ALL, "count": limits.COUNT},
    )


async def diff_of(review: Record) -> tuple[list[Record], str | None]:
    """Return the work of the agent that asked, or else why that cannot be shown."""
    subject = review["task"] or review["workspace_id"] or review["session_id"]
    if not subject or not review["repo"]:
        return [], None
    try:
        return await sources.diff(subject, review["repo"]), None
    except (PccError, OSError) as error:
        return [], str(error)


async def _is_gone(review: Record) -> bool:
    """Return whether the agent that is to get the report has ended."""
    if review["state"] not in ("open", "submitted") or not review["session_id"]:
        return False
    try:
        if agent := review["labels"].get("agent"):
            found = await sources.records("task", "status", directory=review["repo"])
            return not any(it["id"] == agent and it["state"] in _SUPERVISED for it in found)
        found = await sources.records("session", "list", directory=review["repo"])
    except (PccError, OSError):
        return not os.path.isdir(review["repo"])
    address = review["workspace_id"] or review["session_id"]
    return not any(
        address in (it["id"], it["workspace_id"]) and it["alive"] is not False for it in found
    )


def _contents(review: Record) -> Record | None:
    """Return what a closed review's report holds, in the shape of a browser's draft."""
    if review["state"] == "open":
        return None
    files = [{"size": it["bytes"], "note": it["note"]} for it in review.get("attachments", ())]
    return {"text": review.get("text"), "comments": review.get("comments", []), "files": files}


async def attachment(request: Request) -> Response:
    found = await one(request.state.feed, "attachment", "--", request.path_params["id"])
    if not os.path.isfile(found["path"]):
        raise UsageError(f"the file of {found['name']} has been deleted.", code="not_found")
    is_text = found["media_type"].startswith("text/")
    manner = "inline" if is_text or found["kind"] in _SHOWN_IN_PLACE else "attachment"
    return FileResponse(
        found["path"],
        media_type="text/plain" if is_text else found["media_type"],
        headers={
            "Content-Disposition": f"{manner}; filename*=utf-8''{quote(found['name'], safe='')}",
            "Content-Security-Policy": (
                "default-src 'none'; img-src 'self'; media-src 'self'; style-src 'unsafe-inline'; "
                "sandbox allow-same-origin allow-downloads"
            ),
        },
    )


async def one(feed: Feed, *args: str) -> Record:
    if found := await sources.records("review", *args, directory=feed.directory):
        return found[0]
    raise UsageError("there is nothing at this address.", code="not_found")
