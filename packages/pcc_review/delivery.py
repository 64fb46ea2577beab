"""Getting a report to the agent, and recording how far it got."""

import os
import time

from pcc_common import events, output, sessions
from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.store import Store
from pcc_review import answering, retention, reviews
from pcc_review.reviews import Review

_POLL = 0.1


def wait(db: Store, review_id: str, timeout: float | None) -> Review:
    """The review once it is no longer open, or as it is when the time is up."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while (review := reviews.require(db, review_id)).state == reviews.OPEN:
        if (left := deadline - time.monotonic()) <= 0 or output.reader_has_gone():
            break
        time.sleep(min(_POLL, left))
    return review


def deliver(db: Store, review: Review) -> Review | None:
    """None if it was handed over before. Its notice stays in the inbox until it is read."""
    with db.transaction():
        review = reviews.require(db, review.id)
        if review.state != reviews.SUBMITTED:
            return None
        return reviews.update(db, review, state=reviews.DELIVERED, delivered_at=time.time())


def answered(db: Store, review_id: str) -> Review:
    review = reviews.require(db, review_id)
    if review.state == reviews.CANCELLED:
        raise Refused(f"{review.id} was cancelled, so it has no report.", code="cancelled")
    if not review.has_report:
        raise Refused(
            f"{review.id} has no report yet. Wait for it with `pcc-review wait {review.id}`.",
            code="no_report",
        )
    return review


def read(caller: Caller, review: Review) -> Review:
    """Where a supervised agent asked, only that agent's reading counts: it stops the redelivery."""
    if review.labels.get("agent") not in (None, os.environ.get(sessions.AGENT_VARIABLE)):
        return review
    db, now = caller.db, time.time()
    expires_at = retention.when_done(caller.config)
    with db.transaction():
        review = reviews.require(db, review.id)
        told = "once = ? AND acknowledged_at IS NULL"
        events.acknowledge(db, events.select(db, told, answering.notice_key(review)))
        return reviews.update(
            db,
            review,
            state=reviews.READ,
            reads=review.reads + 1,
            delivered_at=review.delivered_at or now,
            read_at=review.read_at or now,
            expires_at=review.expires_at if review.read_at else expires_at,
        )
