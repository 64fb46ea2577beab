"""Reviews, reports and attachments as records."""

import json
from contextlib import suppress

from pcc_common import places
from pcc_common.config import Config
from pcc_common.output import Record
from pcc_common.settings import shared
from pcc_common.state.store import Store
from pcc_common.system import clock, files
from pcc_review import attachments
from pcc_review.attachments import Attachment
from pcc_review.reviews import Review


def board(config: Config) -> str:
    """The address of the running board, else the one at which it would run."""
    with suppress(ValueError, OSError):
        return shared.address((files.read(places.home("board", "url")) or b"").decode().strip())
    return config.get(shared.BOARD_URL)


def review(it: Review, board: str) -> Record:
    return {
        "type": "review",
        "id": it.id,
        "state": it.state,
        "url": f"{board}/reviews/{it.id}",
        "what": it.what,
        "links": it.links,
        "labels": it.labels,
        "repo": it.root,
        "path": it.path,
        "branch": it.branch,
        "session": it.session,
        "session_id": it.session_id,
        "workspace_id": None if it.address == it.session_id else it.address,
        "task": it.task,
        "box": it.box,
        "verdict": it.verdict,
        "reads": it.reads,
        "created_at": clock.stamp(it.created_at),
        "submitted_at": clock.stamp(it.submitted_at),
        "delivered_at": clock.stamp(it.delivered_at),
        "read_at": clock.stamp(it.read_at),
        "expires_at": clock.stamp(it.expires_at),
    }


def report(db: Store, it: Review, board: str) -> Record:
    query = "SELECT text, comments FROM reviews WHERE id = ?"
    text, comments = db.execute(query, [it.id]).fetchone()
    return review(it, board) | {
        "type": "report",
        "text": text,
        "comments": json.loads(comments),
        "attachments": [attachment(a, board) for a in attachments.select(db, "review_id", it.id)],
    }


def attachment(it: Attachment, board: str) -> Record:
    return {
        "type": "attachment",
        "id": it.id,
        "review_id": it.review_id,
        "kind": it.kind,
        "name": it.name,
        "media_type": it.media_type,
        "bytes": it.size,
        "path": it.path,
        "url": f"{board}/attachments/{it.id}",
        "time_seconds": it.time,
        "note": it.note,
        "segments": it.segments and json.loads(it.segments),
    }
