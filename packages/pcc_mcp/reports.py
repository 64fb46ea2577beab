"""A person's report as a tool's result: its fields, and its images as content."""

import base64
from typing import Annotated

from mcp import types

from pcc_common.system import files
from pcc_mcp.calls import Call, Record
from pcc_mcp.tool_schema import Result, about

# Models take an image of 5 MB, and clients a message of 10 MiB, both counted in base64.
_LARGEST_IMAGE = 3_750_000
_ALL_IMAGES = 7_000_000


class Comment(Result):
    path: str
    line: int
    end_line: int
    side: str
    text: str
    outdated: Annotated[str | None, about("What the line was, if it has changed since.")] = None


class Segment(Result):
    start_seconds: float
    end_seconds: float
    text: str


class Attachment(Result):
    kind: str
    name: str
    media_type: str
    bytes: int
    url: str
    path: Annotated[str | None, about("Null from another machine: use url.")]
    time_seconds: float | None
    note: str | None
    segments: list[Segment] | None
    shown: Annotated[bool, about("It follows as an image, in this order.")] = False


class Report(Result):
    id: str
    what: str
    verdict: str
    text: str
    comments: list[Comment]
    attachments: list[Attachment]


async def hand_over(call: Call, record: Record) -> Report:
    """Prepare a report for the agent, and only then mark it read."""
    report = Report(**record)
    room = _ALL_IMAGES - sum(len(image.data) for image in call.images) * 3 // 4
    for attachment, stored in zip(report.attachments, record["attachments"], strict=True):
        fits = attachment.bytes <= min(room, _LARGEST_IMAGE)
        if attachment.kind in ("image", "frame") and fits and (data := files.read(stored["path"])):
            encoded = base64.b64encode(data).decode()
            call.images.append(types.ImageContent(data=encoded, mime_type=attachment.media_type))
            attachment.shown = True
            room -= attachment.bytes
        if call.is_remote:
            attachment.path = None
    await call.record("review report", report.id)
    return report
