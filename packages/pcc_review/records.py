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


def review(stored: Review, board: str) -> Record:
    return {
        "type": "review",
        "id": stored.id,
        "state": stored.state,
        "url": f"{board}/reviews/{stored.id}",
        "what": stored.what,
        "links": stored.links,
        "labels": stored.labels,
        "repo": stored.root,
        "path": stored.path,
        "branch": stored.branch,
        "session": stored.session,
        "session_id": stored.session_id,
        "workspace_id": None if stored.address == stored.session_id else stored.address,
        "task": stored.task,
        "box": stored.box,
        "verdict": stored.verdict,
        "reads": stored.reads,
        "created_at": clock.stamp(stored.created_at),
        "submitted_at": clock.stamp(stored.submitted_at),
        "delivered_at": clock.stamp(stored.delivered_at),
        "read_at": clock.stamp(stored.read_at),
        "expires_at": clock.stamp(stored.expires_at),
    }


def report(db: Store, stored: Review, board: str) -> Record:
    query = "SELECT text, comments FROM reviews WHERE id = ?"
    text, comments = db.execute(query, [stored.id]).fetchone()
    return review(stored, board) | {
        "type": "report",
        "text": text,
        "comments": json.loads(comments),
        "attachments": [
            attachment(a, board) for a in attachments.select(db, "review_id", stored.id)
        ],
    }


def attachment(stored: Attachment, board: str) -> Record:
    return {
        "type": "attachment",
        "id": stored.id,
        "review_id": stored.review_id,
        "kind": stored.kind,
        "name": stored.name,
        "media_type": stored.media_type,
        "bytes": stored.size,
        "path": stored.path,
        "url": f"{board}/attachments/{stored.id}",
        "time_seconds": stored.time,
        "note": stored.note,
        "segments": stored.segments and json.loads(stored.segments),
    }
