import click

from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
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

    def one(review_id: str) -> Record:
        review = delivery.answered(db, review_id)
        if not peek and not cli.for_person():
            review = delivery.read(caller, review)
        return records.report(db, review, board)

    return Answer(arguments.each(ids, one), view=display.page)
