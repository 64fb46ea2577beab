import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_review import arguments, records, reviews


@verb
@click.option(
    "--state", multiple=True, type=click.Choice(reviews.STATES), help="Only reviews in this state."
)
@arguments.box_filter
@arguments.label_filter
def list_(
    caller: Caller, state: tuple[str, ...], box: str | None, label: tuple[str, ...]
) -> Answer:
    """List reviews, oldest first.

    Example: pcc-review list --state open
    """
    board = records.board(caller.config)
    found = reviews.matching(caller, box, arguments.labels(label))
    return Answer(
        (records.review(review, board) for review in found if not state or review.state in state),
        empty="No reviews. An agent asks for one with `pcc review request`.",
    )
