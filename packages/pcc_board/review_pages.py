"""A review's page, and its attachments."""

import os
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from pcc_board import diffs, live, sources
from pcc_board.feed import Feed
from pcc_board.rendering import page
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record

_SHOWN_IN_PLACE = ("image", "frame", "recording")


async def review(request: Request) -> Response:
    feed: Feed = request.state.feed

    def version() -> str:
        return str(sources.SOURCES["reviews"].sign(feed.signs, []))

    is_update = "x-board-version" in request.headers
    if is_update and not await live.has_news(request, version):
        return Response(status_code=204)
    feed.signs.read()
    seen = version()
    found = await _one(feed, "show", "--", request.path_params["id"])
    if found["submitted_at"]:
        found = await _one(feed, "report", "--peek", "--", found["id"])
    changed, no_diff = [], None
    subject = found["task"] or found["workspace_id"] or found["session_id"]
    if subject and found["repo"] and found["state"] == "open" and not is_update:
        try:
            changed = await sources.diff(subject, found["repo"])
        except (PccError, OSError) as error:
            no_diff = str(error)
    diff = diffs.page(changed, request.query_params.get("file"))
    values = {"review": found, "diff": diff, "no_diff": no_diff}
    return page(request, "review", version=seen, repo=feed.repo, **values)


async def attachment(request: Request) -> Response:
    found = await _one(request.state.feed, "attachment", "--", request.path_params["id"])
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
                "default-src 'none'; media-src 'self'; style-src 'unsafe-inline'; "
                "sandbox allow-same-origin allow-downloads"
            ),
        },
    )


async def _one(feed: Feed, *args: str) -> Record:
    if found := await sources.records("review", *args, directory=feed.directory):
        return found[0]
    raise UsageError("there is nothing at this address.", code="not_found")
