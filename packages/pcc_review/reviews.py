"""The table of reviews. A review and its one report share a row."""

import json
import time
from typing import Any, NamedTuple

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state.store import Schema, Store

OPEN, SUBMITTED, DELIVERED, READ, CANCELLED = "open", "submitted", "delivered", "read", "cancelled"
STATES = (OPEN, SUBMITTED, DELIVERED, READ, CANCELLED)
VERDICTS = ("approve", "changes", "comment")

SCHEMA = Schema(
    "review",
    (
        """
        CREATE TABLE reviews (
            id TEXT PRIMARY KEY, what TEXT NOT NULL, links TEXT NOT NULL, labels TEXT NOT NULL,
            created_at REAL NOT NULL, expires_at REAL NOT NULL, state TEXT NOT NULL, repo TEXT,
            root TEXT, path TEXT, branch TEXT, session TEXT, session_id TEXT, address TEXT,
            task TEXT, box TEXT, verdict TEXT, submitted_at REAL, delivered_at REAL, read_at REAL,
            reads INTEGER NOT NULL, text TEXT, comments TEXT
        );
        CREATE TABLE review_attachments (
            id TEXT PRIMARY KEY, review_id TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
            media_type TEXT NOT NULL, size INTEGER NOT NULL, file TEXT NOT NULL, time REAL,
            note TEXT, segments TEXT
        );
        CREATE INDEX review_attachments_by_review ON review_attachments (review_id);
        """,
    ),
    paths={"reviews": ("root", "path")},
    watched=("reviews",),
)


class Review(NamedTuple):
    id: str
    what: str
    links: list[str]
    labels: dict[str, str]
    created_at: float
    expires_at: float
    state: str = OPEN
    repo: str | None = None
    root: str | None = None
    path: str | None = None
    branch: str | None = None
    session: str | None = None
    session_id: str | None = None
    address: str | None = None
    task: str | None = None
    box: str | None = None
    verdict: str | None = None
    submitted_at: float | None = None
    delivered_at: float | None = None
    read_at: float | None = None
    reads: int = 0

    @property
    def folder(self) -> str:
        return places.home("reviews", self.id)

    @property
    def agent(self) -> str | None:
        """The supervised agent that asked."""
        return self.labels.get("agent")

    @property
    def has_report(self) -> bool:
        return self.submitted_at is not None


def open_store(caller: Caller) -> Store:
    return caller.db.require(SCHEMA)


def add(db: Store, review: Review) -> None:
    packed = {"links": json.dumps(review.links), "labels": json.dumps(review.labels)}
    db.insert("reviews", review._asdict() | packed)


def select(db: Store, condition: str, *values: object) -> list[Review]:
    """The reviews that meet an SQL condition, oldest first."""
    query = f"SELECT {', '.join(Review._fields)} FROM reviews WHERE {condition} ORDER BY rowid"
    return [
        Review(row[0], row[1], json.loads(row[2]), json.loads(row[3]), *row[4:])
        for row in db.execute(query, values)
    ]


def require(db: Store, review_id: str) -> Review:
    if found := select(db, "id = ? AND expires_at > ?", review_id, time.time()):
        return found[0]
    raise UsageError(
        f"there is no review {review_id!r}, or it has expired. See `pcc review list`.",
        code="not_found",
    )


def matching(caller: Caller, box: str | None, labels: dict[str, str]) -> list[Review]:
    """List reviews. In a repository, these are its own and those of none; outside one, all."""
    found = select(
        open_store(caller),
        "expires_at > ?1 AND (?2 IS NULL OR repo IS NULL OR repo = ?2)"
        " AND (?3 IS NULL OR box = ?3)",
        time.time(),
        caller.repo.key if caller.in_repository else None,
        box,
    )
    return [review for review in found if labels.items() <= review.labels.items()]


def update(db: Store, review: Review, **changes: Any) -> Review:
    db.update("reviews", review.id, changes)
    return review._replace(**changes)
