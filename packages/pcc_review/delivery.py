"""Getting a report to the agent, and recording how far it got."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.errors import Refused
from pcc_common.state import events, sessions
from pcc_common.state.store import Store
from pcc_review import answering, retention, reviews
from pcc_review.reviews import Review

_POLL = 0.1


def wait(db: Store, review_id: str, timeout: float | None) -> Review:
    """Wait until the review is no longer open or the time is up, and return it."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while (review := reviews.require(db, review_id)).state == reviews.OPEN:
        if (left := deadline - time.monotonic()) <= 0 or output.reader_has_gone():
            break
        time.sleep(min(_POLL, left))
    return review


@contextmanager
def delivering(db: Store, review: Review) -> Iterator[Review]:
    """Mark the report delivered if the block succeeds.

    Its notice stays in the inbox until it is read.
    """
    now = time.time()
    is_new = review.state == reviews.SUBMITTED
    yield review._replace(state=reviews.DELIVERED, delivered_at=now) if is_new else review
    _deliver(db, review, now)


@contextmanager
def taking(db: Store, review: Review) -> Iterator[Review | None]:
    """Take the report exactly once, or yield None if it was taken before.

    If the block fails, it can be taken again.
    """
    taken = _deliver(db, review, time.time())
    try:
        yield taken
    except BaseException:
        with db.transaction():
            if taken and reviews.require(db, review.id) == taken:
                reviews.update(db, taken, state=reviews.SUBMITTED, delivered_at=None)
        raise


def _deliver(db: Store, review: Review, now: float) -> Review | None:
    with db.transaction():
        review = reviews.require(db, review.id)
        if review.state != reviews.SUBMITTED:
            return None
        return reviews.update(db, review, state=reviews.DELIVERED, delivered_at=now)


def is_anothers(caller: Caller, review: Review) -> bool:
    """Whether some agent other than the caller is waiting for it."""
    if review.agent:
        return not is_own_agent(review)
    asker = sessions.by_id(caller.db, review.session_id or "")
    return bool(asker and asker.is_live and _address(caller) not in (None, review.address))


def is_own_agent(review: Review) -> bool:
    return review.agent is not None and review.agent == os.environ.get(sessions.AGENT_VARIABLE)


def _address(caller: Caller) -> str | None:
    return caller.session.address if caller.in_repository and caller.session else None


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


@contextmanager
def reading(caller: Caller, review: Review) -> Iterator[Review]:
    """Mark the report read if the block succeeds.

    Only its own agent can mark a supervised report.
    """
    if review.agent and not is_own_agent(review):
        yield review
        return
    db, now = caller.db, time.time()
    is_asker = review.agent or _address(caller) == review.address
    # A turn that has read it may yet fail, and then its supervisor must deliver it again.
    expires_at = (retention.when_waiting if review.agent else retention.when_done)(caller.config)
    yield review._replace(**_once_read(review, now, expires_at))
    with db.transaction():
        review = reviews.require(db, review.id)
        reviews.update(db, review, **_once_read(review, now, expires_at))
        if is_asker:
            told = events.by_key(db, answering.notice_key(review))
            events.acknowledge(db, [told] if told else [])


def _once_read(review: Review, now: float, expires_at: float) -> dict[str, Any]:
    return {
        "state": reviews.READ,
        "reads": review.reads + 1,
        "delivered_at": review.delivered_at or now,
        "read_at": review.read_at or now,
        "expires_at": review.expires_at if review.read_at else expires_at,
    }
