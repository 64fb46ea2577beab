"""The tools that move files, as a server that has none of the caller's files offers them."""

from copy import copy
from typing import Annotated, Any, NoReturn

from pcc_common.errors import Refused
from pcc_common.state.store import Store
from pcc_mcp.calls import Call, Record
from pcc_mcp.remote import downloads
from pcc_mcp.remote.accounts import AccountCall, RemoteCaller
from pcc_mcp.tool_schema import READS, Entry, about, tool
from pcc_mcp.tools import transfers
from pcc_mcp.tools.boxes import BoxId


class Link(transfers.Download):
    archive: Annotated[bool, about("Whether it is a folder's tar.gz.")]


class LinkingCall(AccountCall):
    """A call that gives download links for attachments.

    A remote agent cannot open links to the board.
    """

    def __init__(self, visitor: RemoteCaller, db: Store, origin: str) -> None:
        super().__init__(visitor)
        self.db = db
        self.origin = origin

    async def records(
        self, command: str, /, *operands: str, stdin: str = "", **flags: Any
    ) -> list[Record]:
        found = await super().records(command, *operands, stdin=stdin, **flags)
        for file in (file for record in found for file in record.get("attachments", ())):
            secret = downloads.share(self.db, self.visitor.key, file["path"], file["name"])
            file["url"] = self.link(secret)
        return found

    def link(self, secret: str) -> str:
        return self.origin + downloads.PATH + secret


@tool(READS, open_world=True)
async def sandbox_get(call: Call, id: BoxId, path: transfers.BoxPath) -> Link:
    """Get a download link for a file or folder in a box. Use it to read a report or to give your
    user the link."""
    assert isinstance(call, LinkingCall)
    made, secret, is_archive = await downloads.make(call.db, call, id, path)
    text = transfers.short_text(made.file)
    return Link(url=call.link(secret), bytes=made.size, text=text, archive=is_archive)


async def _need_the_bridge(call: Call, **arguments: Any) -> NoReturn:
    assert isinstance(call, LinkingCall)
    raise Refused(
        "this tool reads and writes files on your machine, so it needs the bridge. "
        f"Connect with `pcc-mcp bridge {call.origin}/mcp` as a stdio server."
    )


def _refusing(local: Entry) -> Entry:
    entry = copy(local)
    entry.function = _need_the_bridge
    return entry


sandbox_sync, sandbox_pull = map(_refusing, (transfers.sandbox_sync, transfers.sandbox_pull))
