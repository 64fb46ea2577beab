"""A live page fetches its own address again, and is answered when there is news."""

from collections.abc import Callable

from starlette.requests import Request

from pcc_board.feed import Feed

_LONGEST_WAIT = 20


async def has_news(request: Request, version: Callable[[], str]) -> bool:
    feed: Feed = request.state.feed
    seen = request.headers["x-board-version"]
    # A hidden tab does not wait: a browser has only six connections to one host.
    seconds = 0 if "x-board-hidden" in request.headers else _LONGEST_WAIT
    return await feed.wait(lambda: version() != seen, seconds)
