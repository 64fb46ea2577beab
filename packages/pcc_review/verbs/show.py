from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_review import arguments, display, records, reviews


@verb
@arguments.ids
def show(caller: Caller, ids: tuple[str, ...]) -> Answer:
    """Show what was asked, and how far the answer has got.

    Example: pcc-review show r-3f9c2a7b01de
    """
    db, board = reviews.open_store(caller), records.board(caller.config)
    shown = arguments.each(caller, ids, lambda one: records.review(reviews.require(db, one), board))
    return Answer(shown, view=display.page)
