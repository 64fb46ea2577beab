"""Passing a review's form to `pcc-review submit`, which judges it."""

import os
import shutil
import tempfile

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message

from pcc_board import comment_places, review_pages, sources
from pcc_board.actions import plain
from pcc_board.comment_places import Place
from pcc_board.rendering import said
from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.work import attachment_limits as limits

_ROOM_FOR_WORDS = 5 * limits.MIB


async def submit(request: Request) -> Response:
    async with _limited(request).form() as form:
        flags = [f"--verdict={_word(verdict)}" for verdict in form.getlist("verdict")]
        for now, (text, code) in zip(
            await _places(request, form), _comments(form, "comment", "code"), strict=True
        ):
            words = [now.place, code, text] if now.is_outdated else [now.place, text]
            flags += ["--outdated" if now.is_outdated else "--comment", *map(_word, words)]
        with tempfile.TemporaryDirectory(prefix="upload-", dir=places.folder("board")) as folder:
            flags += await run_in_threadpool(_file_flags, form, folder)
            await sources.records(
                "review",
                *("submit", *flags, "--text=-", "--", request.path_params["id"]),
                directory=request.state.feed.directory,
                stdin=plain(str(form.get("text", ""))),
            )
    return said("Your report is submitted.")


async def where(request: Request) -> Response:
    """Say where the lines of a draft's comments are now."""
    async with request.form(max_files=0) as form:
        return said("", places=[one._asdict() for one in await _places(request, form)])


def _limited(request: Request) -> Request:
    """Refuse a body that is too large: by its stated length, or else as soon as it has come."""
    limits.require_total(int(request.headers.get("content-length", 0)) - _ROOM_FOR_WORDS)
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        limits.require_total(size - _ROOM_FOR_WORDS)
        return message

    return Request(request.scope, receive)


async def _places(request: Request, form: FormData) -> list[Place]:
    seen = [(place, blob) for place, blob in _comments(form, "place", "blob")]
    if not any(blob for _, blob in seen):
        return [Place(place) for place, _ in seen]
    review = await review_pages.one(request.state.feed, "show", "--", request.path_params["id"])
    changed, _ = await review_pages.diff_of(review)
    return await run_in_threadpool(comment_places.follow, review["repo"], changed, seen)


def _comments(form: FormData, name: str, optional: str) -> list[list[str]]:
    """Return two fields of each comment. A script may leave the second out."""
    _together(form, "place", "comment")
    if optional not in form:
        return [[str(value), ""] for value in form.getlist(name)]
    return [[str(value) for value in row] for row in _together(form, name, optional)]


def _together(form: FormData, *names: str) -> list[tuple[UploadFile | str, ...]]:
    columns = [form.getlist(name) for name in names]
    if len(set(map(len, columns))) > 1:
        raise UsageError(f"the form must have one each of {', '.join(names)}.")
    return list(zip(*columns, strict=True))


def _file_flags(form: FormData, folder: str) -> list[str]:
    attachments, frames = form.getlist("attachment"), _together(form, "frame", "time", "note")
    limits.require_count(len(attachments) + len(frames))
    flags = []
    for file in attachments:
        flags += ["--attach", _saved(file, "recording", folder)]
    for file, time, note in frames:
        flags += ["--frame", _saved(file, "frame", folder), _word(time), _word(note)]
    return flags


def _word(value: object) -> str:
    # `Sibling.ask` would take a bare `--` for the end of the flags.
    return "-- " if value == "--" else plain(str(value))


def _saved(upload: UploadFile | str, largest_kind: str, folder: str) -> str:
    if isinstance(upload, str):
        raise UsageError("an attachment must be a file.")
    name = os.path.basename(plain(upload.filename or ""))
    name = name.encode(errors="replace")[-200:].decode(errors="ignore")
    limits.require_size(name, largest_kind, upload.size or 0)
    path = os.path.join(tempfile.mkdtemp(dir=folder), name if name.strip(".") else "attachment")
    with open(path, "wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path
