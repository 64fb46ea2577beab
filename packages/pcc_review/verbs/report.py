from collections.abc import Iterator

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import PccError, explain
from pcc_common.output import Record
from pcc_review import arguments, delivery, display, records, reviews


@verb
@arguments.ids
@click.option("--peek", is_flag=True, help="Do not mark it as read.")
def report(caller: Caller, ids: tuple[str, ...], peek: bool) -> Answer:
    """Print a report, as often as asked. When a program asks, it is marked as read.

    Example: pcc-review report r-3f9c2a7b01de
    """
    db, board = reviews.open_store(caller), records.board(caller.config)

    def reports() -> Iterator[Record | PccError]:
        for review_id in arguments.review_ids(caller, ids):
            try:
                review = delivery.answered(db, review_id)
            except Exception as error:
                yield explain(error)
                continue
            if peek or arguments.only_looks(review):
                yield records.report(db, review, board)
            else:
                with delivery.reading(caller, review) as read:
                    yield records.report(db, read, board)

    return Answer(reports(), view=display.page)
