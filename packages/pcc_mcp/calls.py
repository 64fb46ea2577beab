"""What a tool's entry is handed: the means to run pcc's commands for one call."""

from collections.abc import Awaitable, Callable
from typing import Any, BinaryIO

from mcp.types import ImageContent

from pcc_common.errors import PccError
from pcc_common.tools import Reply, Sibling
from pcc_mcp import children
from pcc_mcp.children import Place, Sink

Record = dict[str, Any]

_NOTES_KEPT = 1 << 16
_RESULTS_IN_ERROR = 4000


def argv(command: str, /, *operands: str, **flags: object) -> list[str]:
    """Build a tool's command line, as in `argv("claim add", "a.py", mode="exclusive")`.

    No value can be taken for a flag.

    A flag that is None, False or empty is left out, and a list repeats it.
    """
    tool, *words = command.split()
    for name, given in flags.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False and value != "":
                words.append(flag if value is True else f"{flag}={value}")
    if any("\0" in word for word in (*words, *operands)):
        raise PccError("an argument holds a NUL character. Leave it out.")
    return Sibling(tool.replace("-", "_"), used_by=__name__).argv(*words, "--", *operands)


class Call:
    is_remote = False
    """Whether the caller is on another machine, and has no business with this one's paths."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.whole = False
        self.latest = ""
        """The last thing that a command said of its progress."""
        self.notes: list[str] = []
        """What the commands said on stderr, such as warnings."""
        self.images: list[ImageContent] = []
        """They follow the result."""
        self.headline = ""
        self.progress_seconds: float | None = None
        self.report_progress: Callable[[], Awaitable[None]] | None = None

    async def tell(self, headline: str, every: float | None = None) -> None:
        """Send HEADLINE as progress now, and from now on in place of what the commands say."""
        self.headline, self.progress_seconds = headline, every
        if self.report_progress:
            await self.report_progress()

    async def run(
        self, words: list[str], out: Sink, err: Sink, stdin: bytes | BinaryIO = b""
    ) -> int:
        return await children.run(words, self.place, stdin, out, err, whole=self.whole)

    async def records(
        self, command: str, /, *operands: str, stdin: str = "", **flags: Any
    ) -> list[Record]:
        """Run a command, and return its records.

        Its error is raised; the answer no is not an error.
        """
        out, err = bytearray(), bytearray()

        def hear(chunk: bytes) -> None:
            err.extend(chunk)
            del err[:-_NOTES_KEPT]
            self.latest = err[-300:].decode(errors="replace").rstrip().rpartition("\n")[2]

        words = argv(command, *operands, json=True, **flags)
        status = await self.run(words, out.extend, hear, stdin.encode())
        reply = Reply.parse(status, bytes(out), bytes(err))
        if reply.error and reply.records:  # The agent must not take it that nothing happened.
            done = bytes(out[:_RESULTS_IN_ERROR]).decode(errors="replace")
            raise PccError(f"{reply.error} These results stand:\n{done}", code=reply.error.code)
        if reply.error:
            raise reply.error
        if status and not reply.records:
            raise PccError(reply.notes[-1] if reply.notes else f"pcc-{command} said no.")
        self.notes += reply.notes
        return reply.records

    async def box_id(self, name: str) -> str:
        return str((await self.record("sandbox show", name))["id"])

    async def record(self, command: str, /, *operands: str, **flags: Any) -> Record:
        if found := await self.records(command, *operands, **flags):
            return found[-1]
        raise PccError(self.notes[-1] if self.notes else f"pcc-{command} had nothing to act on.")
