"""Moving files between this machine and a box."""

import os
import re
import shlex
import tempfile
from pathlib import Path
from typing import Annotated

from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.state import sessions
from pcc_common.system import files
from pcc_common.tools import Sibling
from pcc_common.vcs import repos
from pcc_mcp import calls
from pcc_mcp.calls import Call, Record
from pcc_mcp.tool_schema import DESTROYS, READS, Result, about, tool
from pcc_mcp.tools.boxes import BoxId

LocalPath = Annotated[str, about("On this machine; best absolute.", min_length=1)]
BoxPath = Annotated[str, about("Relative to the box's working folder.", min_length=1)]

DOWNLOADS_KEPT = 86400
LONGEST_SHOWN = 32_000
MOST_NOTED = 100


class Noted(Result):
    path: str
    status: str
    reason: str | None
    copy_path: Annotated[str | None, about("In a conflict, where the box's version is.")]


class Synced(Result):
    source: str
    destination: str
    files: int
    bytes: int
    unchanged: int
    conflicts: int
    noted: Annotated[list[Noted], about("Files withheld, replaced, refused or in conflict.")]


async def _via(call: Call, box: str) -> str:
    """Return pcc-sync's --via for the box.

    It names the box by id, as the ledger goes by this. With the ledger of an earlier box of the
    same name, a pull would take local work for something that this box has seen, and overwrite it.
    """
    if not re.fullmatch("box-[0-9a-f]{12}", box):
        box = await call.box_id(box)
    words = Sibling("sandbox", used_by=__name__).argv("exec", "--no-log", "--shell", "--", box)
    return shlex.join(words)


def _local(call: Call, path: str) -> str:
    """Resolve a local path, and under a supervisor confine it.

    Nobody approves a call there, so it gets no more than the agent's own edits.
    """
    path = os.path.expanduser(path)
    if call.place.environment.get(sessions.AGENT_VARIABLE):
        checkout = repos.find(call.place.directory)
        top = checkout.path if checkout else os.path.realpath(call.place.directory)
        real = os.path.realpath(os.path.join(call.place.directory, path))
        parts = os.path.relpath(real, top).lower().split("/")
        if not files.is_within(real, top) or ".git" in parts:
            raise UsageError(f"a supervised agent moves only its checkout's files. Stay in {top}.")
    return path


def _synced(records: list[Record]) -> Synced:
    shown = (record for record in records[:-1] if record["status"] != "excluded")
    noted = [Noted(copy_path=record["copy"], **record) for record in shown]
    return Synced(noted=noted[:MOST_NOTED], **records[-1])


@tool(DESTROYS, open_world=True)
async def sandbox_sync(
    call: Call,
    id: BoxId,
    local_path: LocalPath,
    dest: Annotated[str, about("A folder under the box's working folder.")] = ".",
    delete: Annotated[bool, about("Also remove what was sent before and is gone here.")] = False,
) -> Synced:
    """Send a folder to a box, uncommitted work included; only what differs travels. Ignored files
    and likely secrets stay behind. Use it before a run, and again after each edit."""
    source, via = _local(call, local_path), await _via(call, id)
    return _synced(await call.records("sync push", source, dest, via=via, delete=delete))


@tool(DESTROYS, open_world=True)
async def sandbox_pull(
    call: Call,
    id: BoxId,
    path: BoxPath,
    local_path: LocalPath,
    extract: Annotated[bool, about("False keeps a folder as a tar.gz at localPath.")] = True,
) -> Synced:
    """Fetch a file to localPath, or a folder's contents straight into it. Where both sides changed,
    both are kept. Use it to bring results home before sandbox_stop."""
    dest, via = _local(call, local_path), await _via(call, id)
    return _synced(await call.records("sync pull", path, dest, via=via, archive_folder=not extract))


class Download(Result):
    url: Annotated[str, about("A copy, kept for a day. A folder is a tar.gz.")]
    bytes: int
    text: Annotated[str | None, about("The contents, if they are short text.")]


@tool(READS, open_world=True)
async def sandbox_get(call: Call, id: BoxId, path: BoxPath) -> Download:
    """Get a file or folder from a box without writing into your checkout. Use it to read a report
    or to give your user a link."""
    test = calls.argv("sandbox exec", id, "test", "-d", path, no_log=True)
    is_folder = await call.run(test, bytearray().extend, bytearray().extend) == 0
    name = os.path.basename(os.path.normpath(path)).lstrip(".") or "work"
    copy = Path(_new_download(), f"{name}.tar.gz" if is_folder else name)
    await call.records("sync pull", path, str(copy), via=await _via(call, id), archive=is_folder)
    if copy.is_symlink():  # It would be followed here, on the host.
        target = os.readlink(copy)
        copy.unlink()
        raise UsageError(f"{path} is a link to {target}. Ask for that.")
    return Download(url=copy.as_uri(), bytes=copy.stat().st_size, text=short_text(copy))


def _new_download() -> str:
    folder = places.folder("downloads")
    files.expire(folder, DOWNLOADS_KEPT)
    return tempfile.mkdtemp(dir=folder)


def short_text(file: Path) -> str | None:
    try:
        return file.read_bytes().decode() if file.stat().st_size <= LONGEST_SHOWN else None
    except UnicodeDecodeError:
        return None
