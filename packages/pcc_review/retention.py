"""How long reviews are kept."""

import shutil
import time

from pcc_common.config import Config
from pcc_common.state.store import Store
from pcc_review import reviews, settings
from pcc_review.reviews import Review

_WAITING = 30 * 86400


def when_done(config: Config) -> float:
    return time.time() + config.get(settings.RETENTION)


def when_waiting(config: Config) -> float:
    """Return how long an unread review is kept.

    Someone has yet to see it, and may be on holiday.
    """
    return max(when_done(config), time.time() + _WAITING)


def expired(db: Store) -> list[Review]:
    return reviews.select(db, "expires_at <= ?", time.time())


def forget(db: Store, review: Review) -> None:
    # The files first: without the row, nothing would lead to them again.
    shutil.rmtree(review.folder, ignore_errors=True)
    with db.transaction():
        db.execute("DELETE FROM review_attachments WHERE review_id = ?", [review.id])
        db.execute("DELETE FROM reviews WHERE id = ?", [review.id])
