from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_review import arguments, asking, records


@verb
@arguments.ids
def cancel(caller: Caller, ids: tuple[str, ...]) -> Answer:
    """Withdraw open reviews.

    Example: pcc-review list --state open --box web | pcc-review cancel -
    """
    board = records.board(caller.config)
    return Answer(
        arguments.each(caller, ids, lambda one: records.review(asking.cancel(caller, one), board))
    )
