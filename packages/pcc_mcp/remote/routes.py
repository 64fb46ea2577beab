"""What does not fit in an MCP message: uploads, downloads, and what goes on between calls."""

import tempfile
from functools import partial
from typing import BinaryIO

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from pcc_common import errors, places
from pcc_common.errors import Refused, UsageError
from pcc_common.state import presence
from pcc_common.state.store import Store
from pcc_common.system import log
from pcc_mcp import calls, wire
from pcc_mcp.excerpts import Excerpt
from pcc_mcp.remote import auth_middleware, downloads, presence_writer
from pcc_mcp.remote.accounts import AccountCall

_UNPACK = 'mkdir -p -- "$1" && cd -- "$1" && exec tar -xzof -'
_WAITS_FOR_A_PERSON = b"Waiting for `pcc-sandbox handback"
_REVIEW_FIELDS = ("id", "state", "box", "reads", "submitted_at", "expires_at")
_STATUSES = {"not_found": 404, "limit": 413, "usage": 400, "refused": 403}


def build(db: Store) -> list[Route]:
    return [
        Route("/v1/boxes/{box:path}/sync", _upload, methods=["POST"]),
        Route(downloads.PATH + "{secret}", partial(_download, db)),
        Route("/v1/agents/{agent}/heartbeat", partial(_hear, presence.PRESENT), methods=["POST"]),
        Route("/v1/agents/{agent}/leave", partial(_hear, presence.LEFT), methods=["POST"]),
        Route("/v1/agents/{agent}/reviews", _reviews),
        Route("/v1/agents/{agent}/reviews/{review}/delivered", _delivered, methods=["POST"]),
    ]


async def explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=400)
    known = errors.explain(error)
    if known.code not in _STATUSES:
        log.fault("MCP server", error)
    return auth_middleware.refusal(request, _STATUSES.get(known.code, 500), str(known))


async def _upload(request: Request) -> Response:
    """Receive an archive, and unpack it in the box, as its user, once all of it has arrived."""
    call, dest = (
        AccountCall(auth_middleware.visitor_of(request)),
        request.query_params.get("dest") or ".",
    )
    limits = call.account.limits
    if int(request.headers.get("Content-Length", 0)) > limits.transfer_bytes:
        raise limits.too_large("the upload")
    if dest.startswith("/") or ".." in dest.split("/") or "\0" in dest:
        raise UsageError("dest leads out of the box's working folder. Give a folder under it.")
    box, said = await call.own_box(request.path_params["box"]), Excerpt()
    async with call.account.uploading:
        with tempfile.TemporaryFile(dir=places.folder()) as archive:
            async for chunk in request.stream():
                if archive.tell() + len(chunk) > limits.transfer_bytes:
                    raise limits.too_large("the upload")
                archive.write(chunk)
            size = archive.tell()
            archive.seek(0)
            unpack = ("sh", "-c", _UNPACK, "sh", f"./{dest}")
            words = calls.argv("sandbox exec", box, *unpack, no_log=True, timeout=3600)
            if await _unless_held(call, words, archive, said):
                raise UsageError(f"cannot unpack the tar.gz in {dest}: {said.last_words}.")
    return JSONResponse({"dest": dest, "bytes": size})


async def _unless_held(
    call: AccountCall, words: list[str], archive: BinaryIO, said: Excerpt
) -> int:
    """Run the unpacking, or refuse at once if a person has the box.

    The sender would give up on a silent wait, and its files would land on the person's work.
    """
    with anyio.CancelScope() as waiting:

        def hear(chunk: bytes) -> None:
            said.add(chunk)
            if _WAITS_FOR_A_PERSON in chunk:
                waiting.cancel()

        return await call.run(words, said.add, hear, archive)
    raise Refused("a person has the box. Try again when sandbox_status no longer says held.")


async def _download(db: Store, request: Request) -> Response:
    copy = downloads.find(db, request.path_params["secret"])
    if (
        not copy
        or copy.account != auth_middleware.visitor_of(request).account.name
        or not copy.file.exists()
    ):
        problem = "there is no such download, or it has expired. Ask sandbox_get for a new link."
        raise UsageError(problem, code="not_found")
    # A page from a box must never run as one of this site's.
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    return FileResponse(copy.file, 200, headers, "application/octet-stream", filename=copy.name)


async def _hear(word: str, request: Request) -> Response:
    presence_writer.report(_agent(request), word)
    return JSONResponse({"presence": word})


async def _reviews(request: Request) -> Response:
    """List the reviews that the agent asked for under a supervisor, without changing them."""
    call = AccountCall(auth_middleware.visitor_of(request))
    found = await call.records("review list", label=f"agent={_agent(request)}")
    return JSONResponse({"reviews": [{name: it[name] for name in _REVIEW_FIELDS} for it in found]})


async def _delivered(request: Request) -> Response:
    call = AccountCall(auth_middleware.visitor_of(request))
    review = await call.record("review wait", request.path_params["review"], timeout=0)
    return JSONResponse({"state": review["state"]})


def _agent(request: Request) -> str:
    if not wire.AGENT_ID.fullmatch(given := request.path_params["agent"]):
        raise UsageError("that is no agent's id. Use up to 200 printable ASCII characters.")
    return auth_middleware.visitor_of(request).account.agent(given)
