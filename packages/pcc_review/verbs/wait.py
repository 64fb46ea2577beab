import time
from collections.abc import Iterator

import click

from pcc_common import cli, errors
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_common.system import log
from pcc_review import arguments, delivery, display, records, reviews


@verb
@arguments.ids
@click.option("--timeout", type=cli.DURATION, help="Give up after this long. The review stays.")
def wait(caller: Caller, ids: tuple[str, ...], timeout: float | None) -> Answer:
    """Wait for the report. Without one, print the review and exit with 1.

    Example: pcc-review wait r-3f9c2a7b01de --timeout 30m
    """
    db, began = reviews.open_store(caller), time.monotonic()

    def outcomes() -> Iterator[Record | int]:
        for review_id in arguments.review_ids(caller, ids):
            review, board = reviews.require(db, review_id), records.board(caller.config)
            if review.state == reviews.OPEN and timeout != 0:
                log.say(f"waiting for an answer at {records.review(review, board)['url']}")
            left = None if timeout is None else began + timeout - time.monotonic()
            review = delivery.wait(db, review_id, left)
            board = records.board(caller.config)
            if review.has_report and arguments.only_looks(review):
                yield records.report(db, review, board)
            elif review.has_report:
                with delivery.delivering(db, review) as delivered:
                    yield records.report(db, delivered, board)
            else:
                yield errors.NO
                yield records.review(review, board)

    return Answer(outcomes(), view=display.page)
