"""Making a review, and withdrawing one."""

import os
import re
import time
from collections.abc import Sequence

from pcc_common import notify
from pcc_common.caller import Caller
from pcc_common.errors import Refused, UsageError
from pcc_common.state import event_kinds, events, sessions, store
from pcc_review import records, retention, reviews, texts
from pcc_review.reviews import Review

WHAT_LIMIT = 4000
_LINKS_LIMIT = 10


def request(
    caller: Caller,
    what: str,
    links: Sequence[str],
    labels: dict[str, str],
    task: str | None,
    box: str | None,
) -> Review:
    if not what:
        raise UsageError("--what is empty. Say what the person should try.")
    agent = os.environ.get(sessions.AGENT_VARIABLE)
    if labels.get("agent", agent) != agent:
        raise UsageError("the label agent says which supervisor gets the report. Use another key.")
    if agent:
        labels = {"agent": agent} | labels
    expires_at = retention.when_waiting(caller.config)
    review = Review(store.new_id("r"), what, _checked(links), labels, time.time(), expires_at)
    review = _placed(caller, review)._replace(
        task=task and texts.checked(task, "--task", 200),
        box=box and texts.checked(box, "--box", 200),
    )
    asker = review.session or review.task or review.box or "An agent"
    news = f"{asker} asks for a review: {texts.headline(what)}"
    url = records.review(review, records.board(caller.config))["url"]
    db = reviews.open_store(caller)
    with db.transaction():
        reviews.add(db, review)
        journal(db, review, event_kinds.REVIEW_REQUESTED, news, review.session)
    notify.person(caller.config, f"{news} {url}", asker, review.path or caller.directory)
    for old in retention.expired(db):
        retention.forget(db, old)
    return review


def cancel(caller: Caller, review_id: str) -> Review:
    db = reviews.open_store(caller)
    expires_at = retention.when_done(caller.config)
    with db.transaction():
        review = reviews.require(db, review_id)
        if review.has_report:
            raise Refused(
                f"{review.id} has been answered. See `pcc-review report {review.id}`.",
                code="answered",
            )
        if review.state == reviews.OPEN:
            review = reviews.update(db, review, state=reviews.CANCELLED, expires_at=expires_at)
            news = f"Review cancelled: {texts.headline(review.what)}"
            journal(db, review, event_kinds.REVIEW_CANCELLED, news)
    return review


def journal(
    db: store.Store,
    review: Review,
    kind: "event_kinds.Kind[event_kinds.OfReview]",
    text: str,
    sender: str | None = None,
) -> None:
    if review.repo:
        data: event_kinds.OfReview = {"review_id": review.id}
        events.post(db, review.repo, kind, text, sender=sender, data=data)


def _checked(links: Sequence[str]) -> list[str]:
    if len(links) > _LINKS_LIMIT:
        raise UsageError(f"a review takes {_LINKS_LIMIT} links at most. Give fewer.")
    for link in links:
        # A page shows these as links, so no other scheme may get in.
        if not re.fullmatch(r"https?://\S+", texts.checked(link, "a link", 2000), re.I):
            raise UsageError(
                f"{link!r} is not a link. Give one that starts with http:// or https://."
            )
    return [link.strip() for link in links]


def _placed(caller: Caller, review: Review) -> Review:
    if not caller.in_repository:
        return review
    review = review._replace(
        repo=caller.repo.key,
        root=caller.repo.root,
        path=caller.checkout.path,
        branch=caller.checkout.branch,
    )
    if not (session := caller.session):
        return review
    if session.path != review.path:
        review = review._replace(path=session.path, branch=session.branch)
    return review._replace(session=session.name, session_id=session.id, address=session.address)
