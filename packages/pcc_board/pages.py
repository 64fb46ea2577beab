"""The board's first page, and the page of one workspace's changes."""

import asyncio
import time
import zlib

from starlette.requests import Request
from starlette.responses import Response

from pcc_board import chart, conflicts, diffs, live, sources, work
from pcc_board.feed import Feed
from pcc_board.rendering import page
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.overview import period

_DAY = 86400


async def overview(request: Request) -> Response:
    feed: Feed = request.state.feed

    def version() -> str:
        return f"{feed.version}-{time.time() // 300:.0f}"  # The chart moves with the clock.

    if "x-board-version" not in request.headers:
        await feed.catch_up()
    elif not await live.has_news(request, version):
        return Response(status_code=204)
    known, now = feed.records, work.current(feed)
    history = [*known.get("landings", []), *known.get("repairs", [])]
    day = period.of(feed.directory, now, history, time.time() - _DAY)
    radar = conflicts.of(known.get("conflicts", []))
    every = work.of(now, day.needs, radar.files)
    return page(
        request,
        "overview",
        version=version(),
        repo=feed.repo,
        known=known,
        problems=sorted(set(feed.problems.values())),
        works=[one for one in every if one.has_checkout],
        waiting=work.cards(day.needs, now, every),
        knows_who_waits=feed.knows_who_waits,
        day=day,
        radar=radar,
        chart=chart.of(known.get("sessions", []), known.get("tasks", []), time.time()),
    )


async def changes(request: Request) -> Response:
    feed: Feed = request.state.feed
    name = request.path_params["name"]

    def version() -> str:
        found = work.named(name, work.current(feed))
        row = found and found.row
        sign = row and (feed.signs.checkouts.get(row.id), row.state, row.workspace.get("hold"))
        return str(zlib.crc32(ascii(sign).encode()))

    if "x-board-version" not in request.headers:
        await feed.catch_up()
    elif not await live.has_news(request, version):
        return Response(status_code=204)
    seen = version()
    (changed, problem), workspace = await asyncio.gather(_diff(feed, name), _workspace(feed, name))
    found = work.named(name, work.current(feed, workspace))
    if problem and not (found or workspace):
        raise problem
    return page(
        request,
        "changes",
        version=seen,
        repo=feed.repo,
        name=found.row.name if found else workspace.get("name", name),
        work=found,
        workspace=workspace,
        no_diff=problem,
        at=changed[0]["at"] if changed else workspace.get("tip"),
        diff=diffs.page(changed, request.query_params.get("file")),
    )


async def _diff(feed: Feed, name: str) -> tuple[list[Record], PccError | None]:
    try:
        return await sources.diff(name, feed.directory), None
    except PccError as error:
        return [], error


async def _workspace(feed: Feed, name: str) -> Record:
    """Measure the open workspace of that name or id, or else return the last that ended."""
    command = ("workspaces", "--all", "--", name)
    found = await sources.records("session", *command, directory=feed.directory)
    return max(found, key=lambda one: (not one["ended_at"], one["active_at"]), default={})
