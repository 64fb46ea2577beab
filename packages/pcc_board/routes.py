"""The board's addresses."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from pcc_board import actions, images, landing, logs, pages, rendering, review_form, review_pages
from pcc_board.access import Access
from pcc_board.auth_middleware import Gate
from pcc_board.feed import Feed
from pcc_common import errors
from pcc_common.system import log


def application(feed: Feed, access: Access) -> Starlette:
    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Feed]]:
        # Both while the browser is still opening.
        feed.look()
        await run_in_threadpool(rendering.compile_all)
        yield {"feed": feed}

    static = os.path.join(os.path.dirname(__file__), "static")
    return Starlette(
        routes=[
            Route("/", pages.overview),
            Route("/changes/{name:path}", pages.changes),
            Route("/dialogs/land/{id}", landing.dialog),
            Route("/dialogs/land-ready", landing.dialog_for_ready),
            Route("/reviews/{id}", review_pages.review),
            Route("/reviews/{id}", review_form.submit, methods=["POST"]),
            Route("/reviews/{id}/places", review_form.where, methods=["POST"]),
            Route("/attachments/{id}", review_pages.attachment),
            Route("/images/{blob}.{ending}", images.of_diff),
            Route("/logs/{id}", logs.follow),
            Route("/actions/{name}", actions.perform, methods=["POST"]),
            Mount("/static", StaticFiles(directory=static, follow_symlink=True)),
        ],
        middleware=[Middleware(Gate, access)],
        exception_handlers=dict.fromkeys((HTTPException, errors.PccError, Exception), _failure),
        lifespan=lifespan,
    )


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status = error.status_code
        message = "There is nothing at this address." if status == 404 else error.detail
    else:
        known = errors.explain(error)
        if known is not error:
            log.fault("board", error)
        statuses = {errors.NO: 409, errors.USAGE: 400}
        status = 404 if known.code == "not_found" else statuses.get(known.status, 500)
        message = str(known)
    if request.method == "POST":
        return rendering.said(message, status)
    return rendering.page(request, "failure", status, message=message)
