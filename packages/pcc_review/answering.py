"""Submitting a report: all of it, once, or nothing."""

import json
import shutil
import time
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common import waking
from pcc_common.caller import Caller
from pcc_common.errors import Refused, UsageError
from pcc_common.state import event_kinds, events
from pcc_common.state.store import Store
from pcc_common.system import locks, log
from pcc_review import asking, attachments, comments, retention, reviews, texts
from pcc_review.comments import Comment
from pcc_review.reviews import Review

TEXT_LIMIT = 50_000


class Draft(NamedTuple):
    verdict: str | None
    text: str
    comments: Sequence[Comment]
    uploads: Sequence[attachments.Upload]


def submit(caller: Caller, review_id: str, draft: Draft) -> Review:
    if draft.verdict in (None, "comment") and not (draft.text or draft.comments or draft.uploads):
        raise UsageError(
            "the report is empty. Give it text, a comment on a line or an attachment, "
            "or the verdict approve or changes."
        )
    db = reviews.open_store(caller)
    expires_at = retention.when_waiting(caller.config)
    with locks.hold("review"):
        review = _still_open(db, review_id)
        comments.require_files(review, draft.comments)
        # What is there was left by a submission that was killed.
        shutil.rmtree(review.folder, ignore_errors=True)
        try:
            kept = attachments.keep(review, draft.uploads)
            with db.transaction():
                review = _record(db, _still_open(db, review_id), draft, kept, expires_at)
        except (UsageError, Refused, OSError):
            shutil.rmtree(review.folder, ignore_errors=True)
            raise
    # A supervisor has its own way to hand over a report.
    if review.repo and review.address and not review.agent:
        _, why = waking.wake(db, review.address, waking.PERSON)
        if why:
            log.say(f"the report waits for the agent that asked: {why}.")
    return review


def notice_key(review: Review) -> str:
    return f"report:{review.id}"


def _still_open(db: Store, review_id: str) -> Review:
    review = reviews.require(db, review_id)
    if review.state == reviews.OPEN:
        return review
    state = "answered" if review.has_report else "cancelled"
    raise Refused(
        f"{review.id} has been {state}. To tell the agent more, use `pcc-session send`.", code=state
    )


def _record(
    db: Store, review: Review, draft: Draft, kept: list[attachments.Attachment], expires_at: float
) -> Review:
    for attachment in kept:
        db.insert("review_attachments", attachment._asdict())
    remarks = json.dumps([comment.record() for comment in draft.comments])
    db.update("reviews", review.id, {"text": draft.text, "comments": remarks})
    review = reviews.update(
        db,
        review,
        state=reviews.SUBMITTED,
        verdict=draft.verdict or "comment",
        submitted_at=time.time(),
        expires_at=expires_at,
    )
    news = f"Review answered ({review.verdict}): {texts.headline(review.what)}"
    asking.journal(db, review, event_kinds.REVIEW_SUBMITTED, news)
    if review.repo and review.address:
        notice = (
            f"Your review {review.id} has been answered ({review.verdict}). Read the report with "
            f"the tool sandbox_report, or `pcc-review report {review.id}`."
        )
        data: event_kinds.OfReview = {"review_id": review.id}
        once = notice_key(review)
        events.post(
            db, review.repo, event_kinds.REPORT, notice, to=review.address, data=data, once=once
        )
    return review
