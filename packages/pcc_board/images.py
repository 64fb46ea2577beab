"""The images in a diff, before and after the change."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from pcc_board import sources
from pcc_board.comment_places import OBJECT_ID
from pcc_common.output import Record
from pcc_common.vcs import git

# Not SVG, which can hold a script. It is text, so its lines are shown.
_TYPES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp"}


def addresses(file: Record) -> dict[str, str]:
    """Return the address of each version of a changed image, by its caption."""
    ending = file["path"].rpartition(".")[2].lower()
    if ending not in _TYPES or file["added"] is not None:
        return {}
    blobs = {"Before": file["old_blob"], "After": file["new_blob"]}
    return {caption: f"/images/{blob}.{ending}" for caption, blob in blobs.items() if blob}


async def of_diff(request: Request) -> Response:
    """Serve a blob of the board's repository, or with `?review=ID` of that review's."""
    blob, ending = request.path_params["blob"], request.path_params["ending"]
    if ending not in _TYPES or not OBJECT_ID.fullmatch(blob):
        raise HTTPException(404)
    directory = request.state.feed.directory
    if review_id := request.query_params.get("review"):
        found = await sources.records("review", "show", "--", review_id, directory=directory)
        directory = next((review["repo"] for review in found if review["repo"]), directory)
    done = await run_in_threadpool(git.run, directory, "cat-file", "blob", blob, check=False)
    if done.returncode:
        raise HTTPException(404)
    return Response(done.stdout, media_type=f"image/{_TYPES[ending]}")
