"""The files that come with a report. Their kind is told from their content, never their name."""

import codecs
import json
import os
import re
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.state import store
from pcc_common.state.store import Store
from pcc_common.system import files, log
from pcc_common.work import attachment_limits as limits
from pcc_review import texts, transcripts
from pcc_review.reviews import Review

# Only what a browser shows without running it.
_MEDIA = (
    (rb"\x89PNG\r\n\x1a\n", "image/png", "png"),
    (rb"\xff\xd8\xff", "image/jpeg", "jpg"),
    (rb"GIF8[79]a", "image/gif", "gif"),
    (rb"RIFF....WEBP", "image/webp", "webp"),
    (rb"RIFF....WAVE", "audio/wav", "wav"),
    (rb"....ftypqt  ", "video/quicktime", "mov"),
    (rb"....ftypM4A ", "audio/mp4", "m4a"),
    (rb"....ftyp(iso|mp4|avc1|M4V|dash)", "video/mp4", "mp4"),
    (rb"\x1a\x45\xdf\xa3", "video/webm", "webm"),
    (rb"OggS\0", "audio/ogg", "ogg"),
    (rb"ID3[\x02-\x04]|\xff[\xfb\xf3\xf2]", "audio/mpeg", "mp3"),
)


class Upload(NamedTuple):
    path: str
    time: float | None = None
    note: str | None = None


class Attachment(NamedTuple):
    id: str
    review_id: str
    kind: str
    name: str
    media_type: str
    size: int
    file: str
    time: float | None
    note: str | None
    segments: str | None
    """JSON."""

    @property
    def path(self) -> str:
        return places.home("reviews", self.review_id, self.file)


def select(db: Store, column: str, value: str) -> list[Attachment]:
    query = f"SELECT {', '.join(Attachment._fields)} FROM review_attachments WHERE {column} = ?"
    return [Attachment(*row) for row in db.execute(query + " ORDER BY rowid", [value])]


def keep(review: Review, uploads: Sequence[Upload]) -> list[Attachment]:
    """Copy UPLOADS into the review's folder."""
    limits.require_count(len(uploads))
    kept: list[Attachment] = []
    for upload in uploads:
        try:
            source = open(upload.path, "rb")  # noqa: SIM115
        except OSError as error:
            raise UsageError(f"cannot attach {upload.path}: {error.strerror}.") from None
        with source:
            kept.append(_copy(review, upload, source, sum(one.size for one in kept)))
    return kept


def _copy(review: Review, upload: Upload, source: BinaryIO, earlier: int) -> Attachment:
    name = os.fsencode(os.path.basename(upload.path)).decode(errors="replace")
    if not (chunk := source.read(limits.MIB)):
        raise UsageError(f"{name} is empty. Attach a file with something in it.")
    kind, media_type, ending = _classify(chunk[:4096])
    if upload.time is not None:
        if kind != "image":
            raise UsageError(f"{name} is not an image. A frame is PNG, JPEG, GIF or WebP.")
        kind = "frame"
    if ending == "bin" and transcripts.is_one(_as_ascii(chunk[:4096])):
        log.say(f"{name} is not UTF-8, so it goes as a plain file. As UTF-8 it is a transcript.")
    note = upload.note and texts.checked(upload.note, f"the note on {name}", 4000)

    def require_room(size: int) -> None:
        limits.require_size(name, kind, size)
        limits.require_total(earlier + size)

    # A pipe tells no size, so it is counted as it comes too.
    require_room(os.fstat(source.fileno()).st_size)
    new_id = store.new_id("a")
    path = os.path.join(places.folder("reviews", review.id), f"{new_id}.{ending}")
    size = 0
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as copy:
        while chunk:
            require_room(size := size + len(chunk))
            copy.write(chunk)
            chunk = source.read(limits.MIB)
        copy.flush()
        os.fsync(copy.fileno())
    segments = None
    if kind == "transcript":
        said = transcripts.parse(files.decode(files.read(path) or b"", name))
        segments = json.dumps([segment._asdict() for segment in said])
    file = os.path.basename(path)
    return Attachment(
        new_id, review.id, kind, name, media_type, size, file, upload.time, note, segments
    )


def _classify(start: bytes) -> tuple[str, str, str]:
    """Tell a file's kind, media type and ending from its first bytes."""
    for magic, media_type, ending in _MEDIA:
        if re.match(magic, start, re.S):
            return "image" if media_type.startswith("image/") else "recording", media_type, ending
    try:
        text = codecs.getincrementaldecoder(files.encoding_of(start))().decode(start)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        return "file", "application/octet-stream", "bin"
    return "transcript" if transcripts.is_one(text) else "file", "text/plain", "txt"


def _as_ascii(start: bytes) -> str:
    """Keep the characters that Latin-1, and UTF-16 without a mark, have in common with ASCII."""
    return start.replace(b"\0", b"").decode("ascii", "ignore")
