"""Passing a review's form to `pcc-review submit`, which judges it."""

import os
import shutil
import tempfile

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import Response

from pcc_board import sources
from pcc_board.actions import plain
from pcc_board.rendering import said
from pcc_common import places
from pcc_common.errors import UsageError


async def submit(request: Request) -> Response:
    async with request.form() as form:
        with tempfile.TemporaryDirectory(prefix="upload-", dir=places.folder("board")) as folder:
            flags = await run_in_threadpool(_flags, form, folder)
            await sources.records(
                "review",
                *("submit", *flags, "--text=-", "--", request.path_params["id"]),
                directory=request.state.feed.directory,
                stdin=plain(str(form.get("text", ""))),
            )
    return said("Your report is submitted.")


def _flags(form: FormData, folder: str) -> list[str]:
    def together(*names: str) -> list[tuple[UploadFile | str, ...]]:
        columns = [form.getlist(name) for name in names]
        if len(set(map(len, columns))) > 1:
            raise UsageError(f"the form must have one each of {', '.join(names)}.")
        return list(zip(*columns, strict=True))

    flags = [f"--verdict={_word(verdict)}" for verdict in form.getlist("verdict")]
    for place, text in together("place", "comment"):
        flags += ["--comment", _word(place), _word(text)]
    for file in form.getlist("attachment"):
        flags += ["--attach", _saved(file, folder)]
    for file, time, note in together("frame", "time", "note"):
        flags += ["--frame", _saved(file, folder), _word(time), _word(note)]
    return flags


def _word(value: object) -> str:
    # `Sibling.ask` would take a bare `--` for the end of the flags.
    return "-- " if value == "--" else plain(str(value))


def _saved(upload: UploadFile | str, folder: str) -> str:
    if isinstance(upload, str):
        raise UsageError("an attachment must be a file.")
    name = os.path.basename(plain(upload.filename or ""))
    name = name.encode(errors="replace")[-200:].decode(errors="ignore")
    path = os.path.join(tempfile.mkdtemp(dir=folder), name if name.strip(".") else "attachment")
    with open(path, "wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path
