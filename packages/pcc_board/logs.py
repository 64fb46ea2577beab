"""A task's log as `pcc-task logs --follow` prints it, for as long as someone reads."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from pcc_board.feed import Feed
from pcc_common.tools import Sibling

_LINES = 2000


async def follow(request: Request) -> Response:
    feed: Feed = request.state.feed
    argv = Sibling("task", used_by=__name__).argv(
        "logs", "--follow", f"--lines={_LINES}", "--json", "--", request.path_params["id"]
    )

    async def chunks() -> AsyncIterator[bytes]:
        child = await asyncio.create_subprocess_exec(
            *argv,
            cwd=feed.directory,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        assert child.stdout
        try:
            while not (child.stdout.at_eof() or feed.is_closing()):
                try:
                    yield await asyncio.wait_for(child.stdout.read(1 << 16), 1)
                except TimeoutError:
                    if await request.is_disconnected():
                        break
        finally:
            if not child.stdout.at_eof():
                with suppress(ProcessLookupError):
                    child.terminate()

    return StreamingResponse(chunks(), media_type="text/plain")
