"""The pages. A live one fetches its own address again, and is answered when there is news."""

import asyncio
import os
import time
from collections.abc import Callable
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from pcc_board import chart, diffs, matrix, sources, work_rows
from pcc_board.feed import Feed
from pcc_board.rendering import page
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record

_LONGEST_WAIT = 20
_SHOWN_IN_PLACE = ("image", "frame", "recording")


async def _has_news(request: Request, version: Callable[[], str]) -> bool:
    feed: Feed = request.state.feed
    seen = request.headers["x-board-version"]
    # A hidden tab does not wait: a browser has only six connections to one host.
    seconds = 0 if "x-board-hidden" in request.headers else _LONGEST_WAIT
    return await feed.wait(lambda: version() != seen, seconds)


async def overview(request: Request) -> Response:
    feed: Feed = request.state.feed

    def version() -> str:
        return f"{feed.version}-{time.time() // 300:.0f}"  # The chart moves with the clock.

    if "x-board-version" not in request.headers:
        await feed.catch_up()
    elif not await _has_news(request, version):
        return Response(status_code=204)
    known = feed.records
    rows = work_rows.rows(known, feed.measures)
    return page(
        request,
        "overview",
        version=version(),
        repo=feed.repo,
        known=known,
        problems=sorted(set(feed.problems.values())),
        rows=rows,
        waiting=work_rows.waiting(known, rows),
        radar=matrix.of(known.get("conflicts", [])),
        chart=chart.of(known.get("sessions", []), known.get("tasks", []), time.time()),
    )


async def changes(request: Request) -> Response:
    feed: Feed = request.state.feed
    name = request.path_params["name"]
    found, _ = await asyncio.gather(_diff(name, feed.directory), feed.catch_up())
    rows = work_rows.rows(feed.records, feed.measures)
    row = next((row for row in rows if name in (row.id, row.name)), None)
    return page(
        request,
        "changes",
        repo=feed.repo,
        name=row.name if row else name,
        row=row,
        files=diffs.of(found, only=request.query_params.get("file")),
    )


async def review(request: Request) -> Response:
    feed: Feed = request.state.feed

    def version() -> str:
        return str(sources.SOURCES["reviews"].sign(feed.signs, []))

    is_update = "x-board-version" in request.headers
    if is_update and not await _has_news(request, version):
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
            changed = await _diff(subject, found["repo"])
        except (PccError, OSError) as error:
            no_diff = str(error)
    files = diffs.of(changed, only=request.query_params.get("file"))
    values = {"review": found, "files": files, "no_diff": no_diff}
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


async def _diff(name: str, directory: str) -> list[Record]:
    return await sources.records("session", "diff", "--", name, directory=directory)
