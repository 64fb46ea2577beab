"""The board's first page, and the page of one workspace's changes."""

import asyncio
import time

from starlette.requests import Request
from starlette.responses import Response

from pcc_board import chart, diffs, live, matrix, sources, work_rows
from pcc_board.feed import Feed
from pcc_board.rendering import page


async def overview(request: Request) -> Response:
    feed: Feed = request.state.feed

    def version() -> str:
        return f"{feed.version}-{time.time() // 300:.0f}"  # The chart moves with the clock.

    if "x-board-version" not in request.headers:
        await feed.catch_up()
    elif not await live.has_news(request, version):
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
    found, _ = await asyncio.gather(sources.diff(name, feed.directory), feed.catch_up())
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
