from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_review import arguments, delivery, display, records, reviews


@verb
@arguments.box_filter
@arguments.label_filter
def take(caller: Caller, box: str | None, label: tuple[str, ...]) -> Answer:
    """Hand over the reports that nobody has been given yet, each once.

    Example: pcc-review take --box b-5c1e90aa37f2
    """
    db, board = reviews.open_store(caller), records.board(caller.config)
    found = reviews.matching(caller, box, arguments.labels(label))
    taken = (delivery.deliver(db, it) for it in found if it.state == reviews.SUBMITTED)
    reports = (records.report(db, it, board) for it in taken if it)
    return Answer(reports, empty="No new reports.", view=display.page)
